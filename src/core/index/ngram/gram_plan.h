// Decides which n-grams ("grams") a fragment's filters hold, and how many bits they get.
//
// No one length serves all needles. A short word has only short grams; but a few thousand hex ids
// hold every 3-gram and most 4-grams that an id can have. So by default there are four filters:
//
//   2 and 3 bytes   few, and a needle has one or two of them: many bits each
//   4 bytes         between the two
//   5 bytes         many, and a long needle has a dozen that must all pass: 2 bits each will do
//
// Each filter may also take a fraction of the text's size, so prose, which has few distinct grams,
// gets more precise filters. In a fragment so large that most 5-grams occur, grams of 6 or 7 bytes
// replace them.

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/index/bloom/bloom_filter.h"
#include "core/index/index.h"
#include "core/index/ngram/grams.h"

namespace hayfork {

inline constexpr std::string_view kGramSizeParameter = "ngram_size";
inline constexpr std::string_view kCaseParameter = "case_sensitive";

struct GramPlan {
  static constexpr size_t kMaxLengths = 4;

  /// The settings that the index's definition gives, if any.
  std::optional<int> length;
  std::optional<double> rate;
  /// The number of fragments in the table.
  size_t fragments = 0;
  bool fold = true;

  static GramPlan For(const IndexDefinition& definition, size_t fragments);

  int shortest() const { return length.value_or(2); }

  /// Returns the lengths of gram, longest first, for a fragment with this much text.
  std::vector<int> Lengths(int64_t text_bytes) const;

  /// Returns the shape of such a fragment's filter for `grams` distinct grams of one of those
  /// lengths.
  BloomShape Shape(int gram_length, size_t grams, int64_t text_bytes) const;

  /// Fills `needles` so that a row that satisfies `condition` contains one of them. Returns the
  /// reason if there are none, or else "".
  std::string_view FindNeedles(const Condition& condition, std::vector<NeedleGrams>* needles) const;
};

}  // namespace hayfork
