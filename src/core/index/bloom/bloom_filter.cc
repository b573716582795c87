#include "core/index/bloom/bloom_filter.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace hayfork {
namespace {

/// Below this, different keys' 64-bit hashes collide more often than the filter errs.
constexpr double kLowestRate = 1e-18;

uint64_t WholeWords(double bits) { return 64 * static_cast<uint64_t>(std::ceil(bits / 64)); }

int Probes(double ideal) { return std::max(1, static_cast<int>(std::lround(ideal))); }

}  // namespace

BloomShape BloomShape::ForRate(size_t hashes, double rate) {
  rate = std::max(rate, kLowestRate);
  const int probes = Probes(-std::log2(rate));
  const double fill = std::pow(rate, 1.0 / probes);
  // The textbook size is a limit for large filters. A hash more makes it hold for small ones.
  return {WholeWords(probes * static_cast<double>(hashes + 1) / -std::log1p(-fill)), probes};
}

BloomShape BloomShape::ForBits(size_t hashes, double bits_per_hash) {
  return {WholeWords(static_cast<double>(hashes) * bits_per_hash),
          Probes(bits_per_hash * std::numbers::ln2)};
}

double BloomShape::Rate(size_t hashes) const {
  const double load = probes * static_cast<double>(hashes) / static_cast<double>(bits);
  return std::pow(-std::expm1(-load), probes);
}

void BloomShape::SetBits(std::span<const uint64_t> hashes, uint64_t* words) const {
  const BloomShape shape = *this;  // A copy stays in registers, since `words` cannot alias it.
  for (uint64_t hash : hashes) {
    for (int i = 0; i < shape.probes; ++i) {
      const uint64_t bit = shape.NextBit(hash);
      words[bit / 64] |= uint64_t{1} << (bit % 64);
    }
  }
}

BloomFilter::BloomFilter(std::span<const uint64_t> hashes, BloomShape shape) {
  if (hashes.empty()) return;
  auto words = std::make_shared<uint64_t[]>(shape.bits / 64);
  shape.SetBits(hashes, words.get());
  words_ = std::move(words);
  shape_ = shape;
  count_ = hashes.size();
}

bool BloomFilter::MayContainAny(std::span<const uint64_t> hashes) const {
  // Each bit of an absent hash is a coin toss. Testing several at once spares most wrong guesses.
  const int at_once = std::min(shape_.probes, 4);
  return std::ranges::any_of(hashes, [&](uint64_t hash) {
    uint64_t all = 1;
    uint64_t state = hash;
    for (int i = 0; i < at_once; ++i) {
      const uint64_t bit = shape_.NextBit(state);
      all &= words_[bit / 64] >> (bit % 64);
    }
    return all != 0 && MayContain(hash);
  });
}

}  // namespace hayfork
