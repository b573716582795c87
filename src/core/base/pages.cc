#include "core/base/pages.h"

#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>

namespace hayfork {
namespace {

constexpr size_t kCacheLine = 64;
constexpr size_t kHugePage = size_t{2} << 20;

arrow::Status CannotAllocate(size_t bytes) {
  return arrow::Status::OutOfMemory("out of memory: could not allocate ", bytes, " bytes");
}

}  // namespace

arrow::Result<std::shared_ptr<std::byte>> AllocateZeroed(size_t bytes) {
  if (bytes < kHugePage) {
    const size_t rounded = (bytes / kCacheLine + 1) * kCacheLine;
    void* block = std::aligned_alloc(kCacheLine, rounded);
    if (block == nullptr) return CannotAllocate(bytes);
    std::memset(block, 0, rounded);
    return std::shared_ptr<std::byte>(static_cast<std::byte*>(block), std::free);
  }
  const size_t mapped = bytes + kHugePage;  // room to start on a huge page
  void* block = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block == MAP_FAILED) return CannotAllocate(bytes);
  std::byte* start =
      static_cast<std::byte*>(block) + (-reinterpret_cast<uintptr_t>(block) & (kHugePage - 1));
  madvise(start, bytes, MADV_HUGEPAGE);  // Only advice: without it the memory is slower.
  return std::shared_ptr<std::byte>(start, [block, mapped](std::byte*) { munmap(block, mapped); });
}

}  // namespace hayfork
