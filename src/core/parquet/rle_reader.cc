#include "core/parquet/rle_reader.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <algorithm>
#include <array>

#include <arrow/util/bit_util.h>
#include <arrow/util/bitmap_ops.h>

namespace hayfork::pq {
namespace {

constexpr int64_t kRunsAhead = 6;

/// Unpacks the values from `first` on, one by one. It reads nothing at or past `end`.
void UnpackEach(const uint8_t* packed, const uint8_t* end, int width, int64_t first, int64_t count,
                uint32_t* out) {
  const uint64_t mask = (uint64_t{1} << width) - 1;
  for (int64_t i = 0, bit = first * width; i < count; ++i, bit += width) {
    const uint8_t* from = packed + bit / 8;
    uint64_t word = 0;
    if (end - from >= 8) {
      word = LoadLittle<uint64_t>(from);
    } else {
      std::memcpy(&word, from, end - from);
    }
    out[i] = static_cast<uint32_t>((word >> (bit % 8)) & mask);
  }
}

#ifdef __x86_64__

const bool kHasAvx2 = (__builtin_cpu_init(), __builtin_cpu_supports("avx2") != 0);
/// The widest value that lies within four bytes wherever it starts.
constexpr int kMaxVectorWidth = 25;

/// For eight values: which bytes go to each 32-bit lane, and how far to shift them. The upper four
/// lanes are loaded from `width / 2` bytes further on.
struct UnpackPlan {
  std::array<uint8_t, 32> bytes;
  std::array<uint32_t, 8> shifts;
};

constexpr auto kUnpackPlans = [] {
  std::array<UnpackPlan, kMaxVectorWidth + 1> plans{};
  for (int width = 1; width <= kMaxVectorWidth; ++width) {
    for (int lane = 0; lane < 8; ++lane) {
      const int bit = lane * width - (lane < 4 ? 0 : width / 2 * 8);
      plans[width].shifts[lane] = bit % 8;
      for (int i = 0; i < 4; ++i) plans[width].bytes[lane * 4 + i] = bit / 8 + i;
    }
  }
  return plans;
}();

/// It reads up to 32 bytes from the start of each group.
[[gnu::target("avx2")]] void UnpackGroupsAvx2(const uint8_t* packed, int width, int64_t groups,
                                              uint32_t* out) {
  const UnpackPlan& plan = kUnpackPlans[width];
  const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(plan.bytes.data()));
  const __m256i shifts = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(plan.shifts.data()));
  const __m256i mask = _mm256_set1_epi32((1 << width) - 1);
  for (int64_t i = 0; i < groups; ++i, packed += width) {
    const __m256i raw = _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(packed + width / 2),
                                            reinterpret_cast<const __m128i*>(packed));
    const __m256i values = _mm256_srlv_epi32(_mm256_shuffle_epi8(raw, bytes), shifts);
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out + i * 8), _mm256_and_si256(values, mask));
  }
}

/// Reduces `values`, at least 8 of them, to 16 that have the same least and greatest.
[[gnu::target("avx2")]] std::array<uint32_t, 16> ExtremesAvx2(std::span<const uint32_t> values) {
  __m256i least = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(values.last(8).data()));
  __m256i greatest = least;
  for (size_t i = 0; i + 8 <= values.size(); i += 8) {
    const __m256i next = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(&values[i]));
    least = _mm256_min_epu32(least, next);
    greatest = _mm256_max_epu32(greatest, next);
  }
  std::array<uint32_t, 16> extremes{};
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(extremes.data()), least);
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(extremes.data() + 8), greatest);
  return extremes;
}

#endif

void Unpack(const uint8_t* packed, const uint8_t* end, int width, int64_t first, int64_t count,
            uint32_t* out) {
  int64_t done = 0;
#ifdef __x86_64__
  if (kHasAvx2 && width <= kMaxVectorWidth && count >= 16) {
    done = -first & 7;
    UnpackEach(packed, end, width, first, done, out);
    const uint8_t* from = packed + (first + done) / 8 * width;
    int64_t groups = (count - done) / 8;
    while (groups > 0 && (groups - 1) * width + 32 > end - from) --groups;
    UnpackGroupsAvx2(from, width, groups, out + done);
    done += groups * 8;
  }
#endif
  UnpackEach(packed, end, width, first + done, count - done, out + done);
}

}  // namespace

int64_t RleReader::Available(int64_t count) {
  while (run_done_ == run_size_) {
    const int64_t header = in_.Number(UINT32_MAX);
    const bool is_packed = header % 2 == 1;
    run_done_ = 0;
    run_size_ = is_packed ? header / 2 * 8 : header / 2;
    packed_ = nullptr;
    repeated_ = 0;
    if (!is_packed) {
      for (int bit = 0; bit < width_; bit += 8) repeated_ |= uint32_t{in_.Byte()} << bit;
    } else if (width_ > 0) {
      // Some writers leave out the padding of the last run.
      const int64_t left = std::ssize(in_.rest());
      const int64_t size = header / 2 * width_;
      if (size > left) run_size_ = left * 8 / width_;
      packed_ = in_.Take(std::min(size, left)).data();
      // Each header tells where the next one lies, so skipping would wait for memory at every run.
      // Writers give their packed runs one size, which tells where a later header probably is.
      __builtin_prefetch(packed_ + std::min(kRunsAhead * (size + 1) - 1, left));
    }
    if (!in_.ok()) return run_size_ = 0;
  }
  return std::min(count, run_size_ - run_done_);
}

bool RleReader::Skip(int64_t count) {
  while (count > 0) {
    const int64_t step = Available(count);
    if (step == 0) return false;
    run_done_ += step;
    count -= step;
  }
  return true;
}

bool RleReader::Read(int64_t count, uint32_t* out) {
  while (count > 0) {
    const int64_t step = Available(count);
    if (step == 0) return false;
    if (packed_ != nullptr) {
      Unpack(packed_, end_, width_, run_done_, step, out);
    } else {
      std::fill_n(out, step, repeated_);
    }
    run_done_ += step;
    out += step;
    count -= step;
  }
  return true;
}

int64_t RleReader::ReadBits(int64_t count, uint8_t* bitmap, int64_t at) {
  int64_t ones = 0;
  while (count > 0) {
    const int64_t step = Available(count);
    if (step == 0 || repeated_ > 1) return -1;
    if (packed_ != nullptr) {
      ones += arrow::internal::CountSetBits(packed_, run_done_, step);
      if (bitmap != nullptr) arrow::internal::CopyBitmap(packed_, run_done_, step, bitmap, at);
    } else if (repeated_ == 1) {
      ones += step;
    } else if (bitmap != nullptr) {
      arrow::bit_util::SetBitsTo(bitmap, at, step, false);
    }
    run_done_ += step;
    at += step;
    count -= step;
  }
  return ones;
}

std::pair<uint32_t, uint32_t> MinMax(std::span<const uint32_t> values) {
#ifdef __x86_64__
  std::array<uint32_t, 16> extremes{};
  if (kHasAvx2 && values.size() > extremes.size()) {
    extremes = ExtremesAvx2(values);
    values = extremes;
  }
#endif
  const auto [least, greatest] = std::ranges::minmax(values);
  return {least, greatest};
}

}  // namespace hayfork::pq
