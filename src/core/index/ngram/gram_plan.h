// Which grams a fragment's filters hold, and with how many bits.
//
// No one length serves all needles. A short word has only short grams; but a few thousand hex ids
// hold every 3-gram and most 4-grams that an id can have. So by default there are four filters:
//
//   2 and 3 bytes   few, and a needle has one or two of them: many bits each
//   4 bytes         between the two
//   5 bytes         many, and a long needle has a dozen that must all pass: 2 bits each will do
//
// Each may also take a share of the text's size, so prose, with few distinct grams, gets sharper
// filters. In a fragment large enough to crowd the 5-grams, 6 or 7 bytes take their place.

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

  /// What the index's definition fixes.
  std::optional<int> length;
  std::optional<double> rate;
  /// In the table.
  size_t fragments = 0;
  bool fold = true;

  static GramPlan For(const IndexDefinition& definition, size_t fragments);

  int shortest() const { return length.value_or(2); }

  /// Descending, for a fragment with this much text.
  std::vector<int> Lengths(int64_t text_bytes) const;

  /// For that fragment's `grams` distinct grams of one of those lengths.
  BloomShape Shape(int gram_length, size_t grams, int64_t text_bytes) const;

  /// A row that satisfies `condition` holds one of `needles`. Returns why there are none, or "".
  std::string_view FindNeedles(const Condition& condition, std::vector<NeedleGrams>* needles) const;
};

}  // namespace hayfork
