// The hash maps that HashIndex is measured against.

#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <functional>
#include <new>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <boost/unordered/unordered_flat_map.hpp>

namespace hayfork::bench {

/// The bytes that all maps hold now.
inline int64_t peer_map_bytes = 0;

/// Counts bytes. Hayfork asks for huge pages for its tables, so a peer may do the same.
template <typename T, bool kHugePages>
struct PeerAllocator {
  using value_type = T;
  template <typename U>
  struct rebind {  // NOLINT(readability-identifier-naming): the standard's name
    using other = PeerAllocator<U, kHugePages>;
  };

  PeerAllocator() = default;
  template <typename U>
  PeerAllocator(const PeerAllocator<U, kHugePages>& /*other*/) {}
  bool operator==(const PeerAllocator&) const = default;

  T* allocate(size_t count) {
    constexpr size_t kAlignment = kHugePages ? size_t{2} << 20 : 64;
    const size_t bytes = (count * sizeof(T) + kAlignment - 1) / kAlignment * kAlignment;
    void* memory = std::aligned_alloc(kAlignment, bytes);
    if (memory == nullptr) throw std::bad_alloc();
    if (kHugePages) madvise(memory, bytes, MADV_HUGEPAGE);
    peer_map_bytes += static_cast<int64_t>(count * sizeof(T));
    return static_cast<T*>(memory);
  }

  void deallocate(T* memory, size_t count) {
    peer_map_bytes -= static_cast<int64_t>(count * sizeof(T));
    std::free(memory);
  }
};

template <bool kHugePages>
using EntryAllocator = PeerAllocator<std::pair<const int64_t, uint32_t>, kHugePages>;

/// Both map a key to its row's number, with their library's own hash function.
template <bool kHugePages>
using BoostMap = boost::unordered_flat_map<int64_t, uint32_t, boost::hash<int64_t>, std::equal_to<>,
                                           EntryAllocator<kHugePages>>;
template <bool kHugePages>
using AbseilMap = absl::flat_hash_map<int64_t, uint32_t, absl::Hash<int64_t>, std::equal_to<>,
                                      EntryAllocator<kHugePages>>;

}  // namespace hayfork::bench
