#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

namespace hayfork {

/// Returns the first occurrence of `needle` in `text`, or null. Unlike memmem it prepares no table,
/// which would cost more than searching one row.
inline const char* FindBytes(std::string_view text, std::string_view needle) {
  if (text.size() < needle.size()) return nullptr;
#if defined(__SSE2__)
  // Each step tests three of the needle's bytes at 16 positions. If too many positions pass and
  // then prove wrong, memmem takes over, because its time is linear.
  const size_t middle = needle.size() / 2;
  const size_t last = needle.size() - 1;
  for (size_t wasted = 0, passed = 0;
       !needle.empty() && text.size() >= last + 16 && wasted <= 256 + 4 * passed;
       text.remove_prefix(16), passed += 16) {
    const auto equal_at = [&](size_t i) {
      const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(text.data() + i));
      return _mm_cmpeq_epi8(bytes, _mm_set1_epi8(needle[i]));
    };
    const __m128i all = _mm_and_si128(_mm_and_si128(equal_at(0), equal_at(middle)), equal_at(last));
    for (uint32_t places = _mm_movemask_epi8(all); places != 0; places &= places - 1) {
      const char* place = text.data() + std::countr_zero(places);
      if (std::memcmp(place, needle.data(), needle.size()) == 0) return place;
      wasted += needle.size();
    }
  }
#endif
  return static_cast<const char*>(memmem(text.data(), text.size(), needle.data(), needle.size()));
}

}  // namespace hayfork
