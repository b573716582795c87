#include "core/index/pack/update/region_store.h"

#include <algorithm>
#include <utility>

namespace hayfork::packs {

RegionStore::~RegionStore() {
  for (const std::string& path : spills_) {
    const arrow::Status status = job_.Remove(path);
    if (!status.ok()) job_.Warn(status.message() + "; a later update will remove it");
  }
}

arrow::Result<StagedRegion> RegionStore::Keep(std::string bytes) {
  const int64_t size = std::ssize(bytes);
  const int64_t memory = job_.options().memory_bytes;
  const int64_t held = held_bytes_.fetch_add(size) + size;
  // A small region would need as much memory for being read back.
  if (held <= memory / 4 || size <= std::min<int64_t>(memory / 256, 16 << 10)) {
    bytes.shrink_to_fit();
    return StagedRegion{std::move(bytes)};
  }
  held_bytes_ -= size;
  const FileName name{job_.NewId(), FileName::kSpill};
  ARROW_ASSIGN_OR_RAISE(const auto output, job_.Create(name));
  ARROW_RETURN_NOT_OK(output->Write(bytes));
  ARROW_RETURN_NOT_OK(output->Commit());
  const std::scoped_lock lock(mutex_);
  spills_.push_back(job_.PathOf(name));
  return StagedRegion{.spill = job_.FileAt({spills_.back(), FileInfo::kFile, size})};
}

BlockReader RegionStore::Open(const StagedRegion& region) const {
  if (!region.spill) return {region.bytes, kSalt, job_.context()};
  return {*region.spill, {0, region.spill->info.size}, kSalt, job_.context()};
}

}  // namespace hayfork::packs
