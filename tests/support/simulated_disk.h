#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <set>
#include <string>

#include "core/storage/disk.h"

namespace hayfork {

/// A disk in memory that keeps no promise beyond Disk's own. Paths are absolute, and the root
/// exists. Make it with std::make_shared. Any thread may use it.
class SimulatedDisk final : public Disk, public std::enable_shared_from_this<SimulatedDisk> {
 public:
  static constexpr std::string_view kFaultMessage = "an injected fault";

  SimulatedDisk();

  /// Fails the `n`th operation from now, 1 being the next. With `for_good` all later ones fail too,
  /// as if the process had died. A write that fails leaves half of its bytes, and a sync that fails
  /// forgets what it had to write, as Linux does.
  void FailOperation(int64_t n, bool for_good = false);
  /// Whether that operation has come.
  bool has_failed() const;

  /// Writes fail once the files hold this much more than they do now.
  void LeaveRoom(int64_t bytes);

  /// Ends all failures.
  void Heal();

  /// Runs at the start of each sync of a file, with no lock held. May be empty.
  void OnSync(std::function<void()> hook);
  int64_t file_syncs() const;

  /// As the next process finds it if this one is killed now.
  std::shared_ptr<SimulatedDisk> AfterKill() const;
  /// As it is after a loss of power. Each sector and each name that was not synced is kept or lost
  /// as `seed` decides; for 0, lost.
  std::shared_ptr<SimulatedDisk> AfterPowerLoss(uint64_t seed) const;

  /// The bytes of every file, by path.
  std::map<std::string, std::string> Files() const;

  arrow::Result<std::shared_ptr<DiskFile>> Open(const std::string& path, Mode mode) override;
  arrow::Result<std::vector<Entry>> List(const std::string& folder) override;
  arrow::Status Rename(const std::string& from, const std::string& to) override;
  arrow::Status Remove(const std::string& path) override;
  arrow::Status MakeFolder(const std::string& path) override;
  arrow::Status SyncFolder(const std::string& folder) override;
  // This disk has one user, and so no permissions.
  arrow::Status MakePrivate(const std::string&) override { return arrow::Status::OK(); }
  arrow::Result<bool> IsPublic(const std::string&) override { return false; }
  arrow::Status CopyPermissions(const std::string&, const std::string&) override {
    return arrow::Status::OK();
  }
  arrow::Result<std::unique_ptr<DiskLock>> TryLock(const std::string& path, LockMode mode) override;

 private:
  struct Node;
  class File;
  class Lock;
  using NodePtr = std::shared_ptr<Node>;

  // These need `mutex_`.

  /// Counts an operation, and gives its fault.
  arrow::Status Begin(const std::string& path);
  arrow::Result<NodePtr> Find(const std::string& path) const;
  arrow::Result<NodePtr> FindFolder(const std::string& path) const;

  mutable std::mutex mutex_;  // guards the rest, and every node
  NodePtr root_;
  int64_t operations_ = 0;
  int64_t first_failing_ = INT64_MAX;
  int64_t last_failing_ = INT64_MAX;
  int64_t capacity_ = INT64_MAX;
  int64_t file_syncs_ = 0;
  std::function<void()> on_sync_;
};

}  // namespace hayfork
