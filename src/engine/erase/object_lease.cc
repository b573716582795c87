#include "engine/erase/object_lease.h"

#include <algorithm>
#include <random>
#include <tuple>
#include <utility>

#include "core/storage/digest.h"
#include "core/storage/path.h"
#include "core/storage/wait_for_lock.h"

namespace hayfork {
namespace {

constexpr int64_t kLeaseNs = 60'000'000'000;

class ObjectLease final : public DiskLock {
 public:
  ObjectLease(FileSystem& files, const std::string& path, IoCounters& counters)
      : files_(files), counters_(counters) {
    std::random_device random;
    const auto digest = static_cast<uint64_t>(DigestText(path));
    prefix_ = JoinPath(ParentPath(path), fmt::format(".hayfork-erase-{:016x}-", digest));
    own_ = fmt::format("{}{:08x}{:08x}", prefix_, random(), random());
  }
  ~ObjectLease() override { std::ignore = files_.Remove(own_, counters_); }

  arrow::Result<bool> TryToTake() {
    ARROW_ASSIGN_OR_RAISE(const auto claim, files_.Create(own_, counters_));
    ARROW_RETURN_NOT_OK(claim->Commit());
    ARROW_ASSIGN_OR_RAISE(const std::vector<FileInfo> listing,
                          files_.ListChildren(std::string(ParentPath(own_)), counters_));
    const auto own = std::ranges::find(listing, own_, &FileInfo::path);
    if (own == listing.end()) return false;
    bool is_alone = true;
    for (const FileInfo& other : listing) {
      if (!other.path.starts_with(prefix_) || other.path == own_) continue;
      // Both times are by the storage's clock.
      if (own->modified_ns - other.modified_ns < kLeaseNs) {
        is_alone = false;
      } else {
        ARROW_RETURN_NOT_OK(files_.Remove(other.path, counters_));
      }
    }
    if (!is_alone) ARROW_RETURN_NOT_OK(files_.Remove(own_, counters_));
    return is_alone;
  }

 private:
  FileSystem& files_;
  IoCounters& counters_;
  /// What the names of all claims to the object start with.
  std::string prefix_;
  std::string own_;
};

}  // namespace

arrow::Result<std::unique_ptr<DiskLock>> LeaseObject(FileSystem& files, const std::string& path,
                                                     const ReadContext& context) {
  auto lease = std::make_unique<ObjectLease>(files, path, context.counters);
  ARROW_RETURN_NOT_OK(RetryUntilLocked(path, context, [&] { return lease->TryToTake(); }));
  return std::unique_ptr<DiskLock>(std::move(lease));
}

}  // namespace hayfork
