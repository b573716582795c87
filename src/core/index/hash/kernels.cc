#include "core/index/hash/kernels.h"

#include <cstring>
#include <vector>

#include "core/base/hash.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace hayfork {
namespace {

const Kernels* forced_kernels = nullptr;

void HashWordsPortably(const uint64_t* words, int count, uint64_t* hashes) {
  for (int i = 0; i < count; ++i) hashes[i] = HashWord(words[i]);
}

void MatchPortably(const Bucket* const* buckets, const uint8_t* tags, int count, uint16_t* out) {
  for (int i = 0; i < count; ++i) out[i] = buckets[i]->MatchPortably(tags[i]);
}

/// SSE2 or NEON: one bucket a step.
[[maybe_unused]] void Match128(const Bucket* const* buckets, const uint8_t* tags, int count,
                               uint16_t* out) {
  for (int i = 0; i < count; ++i) out[i] = buckets[i]->Match(tags[i]);
}

#if defined(__x86_64__)

#define HAYFORK_AVX2 __attribute__((target("avx2")))
#define HAYFORK_AVX512 __attribute__((target("avx512f,avx512bw,avx512dq")))

constexpr uint64_t kEveryByte = 0x0101010101010101;

HAYFORK_READS_TAGS inline __m128i LoadTags(const Bucket* bucket) {
  return _mm_load_si128(reinterpret_cast<const __m128i*>(bucket));
}

/// Two buckets a step. The shuffle spreads tag `n` of the step over 128-bit lane `n`.
HAYFORK_AVX2 void MatchAvx2(const Bucket* const* buckets, const uint8_t* tags, int count,
                            uint16_t* out) {
  const __m256i spread = _mm256_set_epi64x(kEveryByte, kEveryByte, 0, 0);
  int i = 0;
  for (; i + 2 <= count; i += 2) {
    int16_t wanted = 0;
    std::memcpy(&wanted, tags + i, sizeof(wanted));
    const __m256i all = _mm256_set_m128i(LoadTags(buckets[i + 1]), LoadTags(buckets[i]));
    const __m256i equal =
        _mm256_cmpeq_epi8(all, _mm256_shuffle_epi8(_mm256_set1_epi16(wanted), spread));
    const uint32_t matches = _mm256_movemask_epi8(equal) & (Bucket::kAllSlots * 0x00010001);
    std::memcpy(out + i, &matches, sizeof(matches));
  }
  Match128(buckets + i, tags + i, count - i, out + i);
}

/// Four buckets a step, likewise.
HAYFORK_AVX512 void MatchAvx512(const Bucket* const* buckets, const uint8_t* tags, int count,
                                uint16_t* out) {
  const __m512i spread = _mm512_set_epi64(3 * kEveryByte, 3 * kEveryByte, 2 * kEveryByte,
                                          2 * kEveryByte, kEveryByte, kEveryByte, 0, 0);
  int i = 0;
  for (; i + 4 <= count; i += 4) {
    int32_t wanted = 0;
    std::memcpy(&wanted, tags + i, sizeof(wanted));
    __m512i all = _mm512_zextsi128_si512(LoadTags(buckets[i]));
    all = _mm512_inserti32x4(all, LoadTags(buckets[i + 1]), 1);
    all = _mm512_inserti32x4(all, LoadTags(buckets[i + 2]), 2);
    all = _mm512_inserti32x4(all, LoadTags(buckets[i + 3]), 3);
    const uint64_t matches =
        _mm512_mask_cmpeq_epi8_mask(Bucket::kAllSlots * uint64_t{0x0001000100010001}, all,
                                    _mm512_shuffle_epi8(_mm512_set1_epi32(wanted), spread));
    std::memcpy(out + i, &matches, sizeof(matches));
  }
  Match128(buckets + i, tags + i, count - i, out + i);
}

/// Only AVX-512 multiplies 64-bit lanes; the other variants hash in scalar registers.
HAYFORK_AVX512 void HashWordsAvx512(const uint64_t* words, int count, uint64_t* hashes) {
  using Lanes = uint64_t __attribute__((vector_size(64)));
  int i = 0;
  for (; i + 8 <= count; i += 8) {
    Lanes lanes;
    std::memcpy(&lanes, words + i, sizeof(lanes));
    lanes = (lanes ^ (lanes >> 32)) * kHashMultiplier;
    lanes = (lanes ^ (lanes >> 32)) * kHashMultiplier;
    lanes = (lanes ^ (lanes >> 32)) & internal::hash_mask;
    std::memcpy(hashes + i, &lanes, sizeof(lanes));
  }
  HashWordsPortably(words + i, count - i, hashes + i);
}

#endif

std::vector<Kernels> DetectKernels() {
  std::vector<Kernels> kernels;
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq")) {
    kernels.push_back({"avx512", HashWordsAvx512, MatchAvx512});
  }
  if (__builtin_cpu_supports("avx2")) kernels.push_back({"avx2", HashWordsPortably, MatchAvx2});
  kernels.push_back({"sse2", HashWordsPortably, Match128});
#elif defined(__aarch64__)
  kernels.push_back({"neon", HashWordsPortably, Match128});
#endif
  kernels.push_back({"portable", HashWordsPortably, MatchPortably});
  return kernels;
}

}  // namespace

std::span<const Kernels> SupportedKernels() {
  static const auto& kernels = *new std::vector<Kernels>(DetectKernels());
  return kernels;
}

const Kernels& ActiveKernels() {
  return forced_kernels != nullptr ? *forced_kernels : SupportedKernels().front();
}

ScopedKernels::ScopedKernels(const Kernels& kernels) { forced_kernels = &kernels; }

ScopedKernels::~ScopedKernels() { forced_kernels = nullptr; }

}  // namespace hayfork
