// What a filter of n-grams holds, and what it is asked, however it is stored.
//
// A gram is a run of bytes within one value. Its hash is HashWord of those bytes, read as a
// little-endian number. Grams of different lengths are kept apart.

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

/// Finds the distinct grams of a run of rows. Reusing one spares its allocations.
class GramCollector {
 public:
  /// `lengths` descend, from kMaxGramBytes at most. With `fold`, values go through FoldCase.
  void Collect(const ColumnView& column, RowRange rows, std::span<const int> lengths, bool fold);

  /// The same, a value at a time.
  void Clear();
  void AddValue(std::string_view value, std::span<const int> lengths, bool fold);
  void Finish(std::span<const int> lengths);

  /// The distinct grams of the first length so far.
  size_t CountLongest() { return grams_[0].Words().size(); }

  /// One for each distinct gram of the `i`th of those lengths. Valid until the next call.
  std::span<const uint64_t> Hashes(size_t i);

 private:
  std::array<DistinctWords, kMaxGramBytes> grams_;
  std::string text_;
  std::vector<uint64_t> hashes_;
};

/// The grams that a value has if it contains a given text.
class NeedleGrams {
 public:
  NeedleGrams(std::string_view needle, bool fold);

  /// Empty if the needle is shorter than `length`.
  std::span<const uint64_t> Hashes(int length) const {
    return {hashes_.data() + ends_[length - 1], hashes_.data() + ends_[length]};
  }

 private:
  std::vector<uint64_t> hashes_;
  /// Where the hashes of each length end.
  std::array<uint32_t, kMaxGramBytes + 1> ends_ = {};
};

}  // namespace hayfork
