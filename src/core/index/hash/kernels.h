// The inner loops of the hash index, with a variant for each instruction set.

#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "core/index/hash/bucket.h"

namespace hayfork {

struct Kernels {
  std::string_view name;
  /// `hashes[i] = HashWord(words[i])`.
  void (*hash_words)(const uint64_t* words, int count, uint64_t* hashes);
  /// `matches[i] = buckets[i]->Match(tags[i])`.
  void (*match_tags)(const Bucket* const* buckets, const uint8_t* tags, int count,
                     uint16_t* matches);
};

/// Returns the variants that this processor can run, the fastest first.
std::span<const Kernels> SupportedKernels();

/// Returns the fastest variant, unless a ScopedKernels has chosen another.
const Kernels& ActiveKernels();

/// Makes tests run another variant. Create and destroy it while no other thread runs.
class ScopedKernels {
 public:
  explicit ScopedKernels(const Kernels& kernels);
  ~ScopedKernels();
  ScopedKernels(const ScopedKernels&) = delete;
  ScopedKernels& operator=(const ScopedKernels&) = delete;
};

}  // namespace hayfork
