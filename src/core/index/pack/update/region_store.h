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

/// A finished region of blocks that waits to go into a pack.
struct StagedRegion {
  std::string bytes;
  /// The file that holds the bytes instead, if memory was short.
  std::optional<BlockFile> spill;
};

/// Keeps staged regions in a quarter of a job's memory, and spills the rest to files that it
/// removes when it is destroyed. Any thread may use it.
class RegionStore {
 public:
  static constexpr uint64_t kSalt = 0;

  explicit RegionStore(Job& job) : job_(job) {}
  ~RegionStore();
  RegionStore(const RegionStore&) = delete;
  RegionStore& operator=(const RegionStore&) = delete;

  /// Stages `bytes`, which are blocks that were written with kSalt.
  arrow::Result<StagedRegion> Keep(std::string bytes);
  /// Opens a region, which must not move while the reader is in use.
  BlockReader Open(const StagedRegion& region) const;

 private:
  Job& job_;
  std::atomic<int64_t> held_bytes_ = 0;
  std::mutex mutex_;
  std::vector<std::string> spills_;
};

}  // namespace hayfork::packs
