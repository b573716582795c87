// Decides which packs to merge and which to rewrite, for folders and for column tables alike.

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace hayfork::packs {

inline constexpr size_t kMostMergeInputs = 128;

struct MergeCandidate {
  /// How much of the pack a merge would keep, in any one unit.
  int64_t size = 0;
  /// The pack joins the smaller ones however large it is.
  bool is_draft = false;
};

/// Divides packs that hold the same indexes into groups, each of which should become one pack of at
/// most `max_size`. A group lists positions in `packs`, and the smallest packs come first.
///
/// Merging until every group has one member leaves each pack more than twice as large as all
/// smaller ones together. So the number of packs grows with the logarithm of the table's size, and
/// so does the number of times that a row is written.
std::vector<std::vector<size_t>> GroupPacksToMerge(std::span<const MergeCandidate> packs,
                                                   int64_t max_size = INT64_MAX);

/// Whether a file of which only this fraction is still needed is worth rewriting by itself.
constexpr bool IsWasteful(double live_fraction) { return live_fraction <= 0.75; }

}  // namespace hayfork::packs
