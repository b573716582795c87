// Computes the hashes that a filter of n-grams holds and is asked for, both in memory and in packs.
//
// A gram is a sequence of consecutive bytes within one value. Its hash is HashWord of those bytes,
// read as a little-endian number. Grams of different lengths go into different filters.

#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/index/bloom/distinct_words.h"
#include "core/index/row_set.h"
#include "core/predicate/column_view.h"

namespace hayfork {

inline constexpr int kMaxGramBytes = 8;

/// Returns the mask that cuts a word down to a gram of this length.
constexpr uint64_t GramMask(int length) { return ~uint64_t{0} >> (64 - 8 * length); }

/// Returns the total size of the values in `rows`.
inline int64_t TextBytes(const ColumnView& column, RowRange rows) {
  int64_t bytes = 0;
  for (RowId row = rows.begin; row < rows.end; ++row) {
    if (!column.IsNull(row)) bytes += std::ssize(column.Bytes(row));
  }
  return bytes;
}

/// Finds the distinct grams in a range of rows. Reusing a collector avoids allocations.
class GramCollector {
 public:
  /// Collects the grams of `lengths`, which must descend from at most kMaxGramBytes. With `fold`,
  /// the values go through FoldCase first.
  void Collect(const ColumnView& column, RowRange rows, std::span<const int> lengths, bool fold);

  /// These do what Collect does, one value at a time.
  void Clear();
  void AddValue(std::string_view value, std::span<const int> lengths, bool fold);
  void Finish(std::span<const int> lengths);

  /// Returns how many distinct grams of the longest length there are so far.
  size_t CountLongest() { return grams_[0].Words().size(); }

  /// Returns a hash for each distinct gram of the `i`th length. They are valid until the next call.
  std::span<const uint64_t> Hashes(size_t i);

 private:
  std::array<DistinctWords, kMaxGramBytes> grams_;
  std::string text_;
  std::vector<uint64_t> hashes_;
};

/// The grams of a search text (the needle). Every value that contains the needle has all of them.
class NeedleGrams {
 public:
  NeedleGrams(std::string_view needle, bool fold);

  /// Returns the hashes of the grams of one length, or none if the needle is shorter.
  std::span<const uint64_t> Hashes(int length) const {
    return {hashes_.data() + ends_[length - 1], hashes_.data() + ends_[length]};
  }

 private:
  std::vector<uint64_t> hashes_;
  /// Where the hashes of each length end.
  std::array<uint32_t, kMaxGramBytes + 1> ends_ = {};
};

}  // namespace hayfork
