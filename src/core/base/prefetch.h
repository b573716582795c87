#pragma once

namespace hayfork {

/// Starts fetching a cache line. Use this rather than the builtin: GCC deletes calls of a function
/// that does nothing but prefetch, and the empty statement gives it an effect.
inline void PrefetchLine(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");
}

}  // namespace hayfork
