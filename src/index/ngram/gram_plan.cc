#include "index/ngram/gram_plan.h"

#include <algorithm>
#include <cmath>

namespace hayfork {
namespace {

/// This much text of hex ids holds about 40% of all their 5-grams.
constexpr int64_t kCrowdedBytes = 640 << 10;
/// A filter may always have this many bits, so those of small fragments are sharp.
constexpr double kFreeBits = 4096;
constexpr double kMaxBitsPerGram = 16;

struct Allowance {
  double min_bits_per_gram;
  double bits_per_text_byte;
};

Allowance AllowanceFor(const GramPlan& plan, int length) {
  // Keeps the fragments that a 16-digit id reads in vain below one, however many there are.
  const double long_bits = std::max(2.0, 0.6 * std::log10(static_cast<double>(plan.fragments + 1)));
  if (plan.length) return {2 * long_bits, 0.8};
  if (length == 2) return {8, 0.02};
  if (length == 3) return {8, 0.1};
  if (length == 4) return {1.5, 0.2};
  return {long_bits, 0.5};
}

}  // namespace

std::vector<int> GramPlan::Lengths(int64_t text_bytes) const {
  if (length) return {*length};
  int longest = 5;
  if (text_bytes > kCrowdedBytes) longest = text_bytes > 16 * kCrowdedBytes ? 7 : 6;
  return {longest, 4, 3, 2};
}

BloomShape GramPlan::Shape(int gram_length, size_t grams, int64_t text_bytes) const {
  if (rate) return BloomShape::ForRate(grams, *rate);
  const Allowance allowance = AllowanceFor(*this, gram_length);
  const double bits =
      std::max(kFreeBits, allowance.bits_per_text_byte * static_cast<double>(text_bytes));
  const double each = bits / static_cast<double>(std::max<size_t>(grams, 1));
  return BloomShape::ForBits(grams, std::clamp(each, allowance.min_bits_per_gram, kMaxBitsPerGram));
}

}  // namespace hayfork
