#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/index/pack/format/section.h"

namespace hayfork::packs {

/// Rules out a fragment whose filter with `tag` lacks a hash of each alternative.
struct FilterTest {
  int tag = 0;
  /// Whether it is likely to leave so few fragments that the other tests need no reads.
  bool leads = true;
  std::vector<uint64_t> hashes;
  /// Where the hashes of each alternative end.
  std::vector<size_t> ends;

  void AddAlternative(std::span<const uint64_t> more) {
    hashes.insert(hashes.end(), more.begin(), more.end());
    ends.push_back(hashes.size());
  }
};

/// Finds the fragments that pass all of `tests`, in a section of matrices.
std::unique_ptr<const SectionQuery> MakeFilterQuery(std::vector<FilterTest> tests);

}  // namespace hayfork::packs
