#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/index/pack/format/section.h"

namespace hayfork::packs {

/// A test with alternatives, each a list of hashes. A fragment passes if its filter with `tag` has
/// all the hashes of at least one alternative.
struct FilterTest {
  int tag = 0;
  /// Whether this test is likely to leave so few fragments that the others need no reads.
  bool leads = true;
  std::vector<uint64_t> hashes;
  /// Where the hashes of each alternative end.
  std::vector<size_t> ends;

  void AddAlternative(std::span<const uint64_t> more) {
    hashes.insert(hashes.end(), more.begin(), more.end());
    ends.push_back(hashes.size());
  }
};

/// Returns a query for the fragments that pass all of `tests`, in a section of matrices.
std::unique_ptr<const SectionQuery> MakeFilterQuery(std::vector<FilterTest> tests);

}  // namespace hayfork::packs
