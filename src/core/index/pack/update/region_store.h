#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "core/index/pack/update/job.h"

namespace hayfork::packs {

/// A finished region that waits to go into a pack.
struct StagedRegion {
  std::string bytes;
  /// Has them instead, if memory was short.
  std::optional<BlockFile> spill;
};

/// Keeps pieces in a quarter of a job's memory, and the rest in files that last as long as this.
/// Any thread may use it.
class RegionStore {
 public:
  static constexpr uint64_t kSalt = 0;

  explicit RegionStore(Job& job) : job_(job) {}
  ~RegionStore();
  RegionStore(const RegionStore&) = delete;
  RegionStore& operator=(const RegionStore&) = delete;

  /// `bytes` are blocks with kSalt.
  arrow::Result<StagedRegion> Keep(std::string bytes);
  /// `piece` must stay where it is meanwhile.
  BlockReader Open(const StagedRegion& region) const;

 private:
  Job& job_;
  std::atomic<int64_t> held_bytes_ = 0;
  std::mutex mutex_;
  std::vector<std::string> spills_;
};

}  // namespace hayfork::packs
