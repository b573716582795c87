#include "core/index/ngram/ngram_kind.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/index/ngram/gram_plan.h"
#include "core/index/ngram/grams.h"
#include "core/index/ngram/stored_ngram.h"
#include "core/index/skip_index.h"

namespace hayfork {
namespace {

/// The filters of one fragment.
struct GramFilters {
  struct Level {
    int length = 0;  ///< 0 in those left over
    BloomFilter filter;
  };
  /// The longest grams come first, since they are the likeliest to be absent.
  std::array<Level, GramPlan::kMaxLengths> levels;

  bool MayContain(const NeedleGrams& needle) const {
    for (const Level& level : levels) {
      if (level.length == 0) break;
      for (uint64_t hash : needle.Hashes(level.length)) {
        if (!level.filter.MayContain(hash)) return false;
      }
    }
    return true;
  }

  int64_t size_bytes() const {
    int64_t bytes = sizeof(GramFilters);
    for (const Level& level : levels) bytes += level.filter.size_bytes();
    return bytes;
  }
};

struct NgramScheme {
  using Summary = GramFilters;
  class Builder;
  class Probe;

  NgramScheme(const IndexDefinition& definition, size_t fragments)
      : plan(GramPlan::For(definition, fragments)) {}

  /// The lengths in use, as "2/3/4/5", and for each the worst rate among the fragments.
  IndexParameters Describe(const SharedVector<GramFilters>& summaries) const {
    std::map<int, double> worst;
    if (summaries.empty()) {
      for (int length : plan.Lengths(0)) worst[length] = 0;
    }
    for (size_t i = 0; i < summaries.size(); ++i) {
      for (const auto& [length, filter] : summaries[i].levels) {
        if (length > 0) worst[length] = std::max(worst[length], filter.rate());
      }
    }
    return {{std::string(kGramSizeParameter),
             fmt::format("{}", fmt::join(std::views::keys(worst), "/"))},
            {std::string(kRateParameter),
             plan.rate ? fmt::format("{}", *plan.rate)
                       : fmt::format("{:.2g}", fmt::join(std::views::values(worst), "/"))},
            {std::string(kCaseParameter), plan.fold ? "false" : "true"}};
  }

  GramPlan plan;
};

class NgramScheme::Builder {
 public:
  explicit Builder(const NgramScheme& scheme) : scheme_(scheme) {}

  GramFilters Summarize(const ColumnView& column, RowRange rows) {
    int64_t text_bytes = 0;
    for (RowId row = rows.begin; row < rows.end; ++row) {
      if (!column.IsNull(row)) text_bytes += std::ssize(column.Bytes(row));
    }
    const std::vector<int> lengths = scheme_.plan.Lengths(text_bytes);
    collector_.Collect(column, rows, lengths, scheme_.plan.fold);
    GramFilters filters;
    for (size_t i = 0; i < lengths.size(); ++i) {
      const std::span<const uint64_t> hashes = collector_.Hashes(i);
      const BloomShape shape = scheme_.plan.Shape(lengths[i], hashes.size(), text_bytes);
      filters.levels[i] = {lengths[i], BloomFilter(hashes, shape)};
    }
    return filters;
  }

 private:
  const NgramScheme& scheme_;
  GramCollector collector_;
};

class NgramScheme::Probe {
 public:
  explicit Probe(const NgramScheme& scheme) : scheme_(scheme) {}

  std::string_view Add(const Condition& condition) {
    std::vector<NeedleGrams> needles;
    const std::string_view reason = scheme_.plan.FindNeedles(condition, &needles);
    if (reason.empty()) choices_.push_back(std::move(needles));
    return reason;
  }

  bool MayMatch(const GramFilters& filters) const {
    return std::ranges::all_of(choices_, [&](const std::vector<NeedleGrams>& needles) {
      return std::ranges::any_of(
          needles, [&](const NeedleGrams& needle) { return filters.MayContain(needle); });
    });
  }

 private:
  const NgramScheme& scheme_;
  /// A row holds one needle of each choice.
  std::vector<std::vector<NeedleGrams>> choices_;
};

}  // namespace

const IndexKind& NgramKind() {
  static const IndexKind& kind =
      *new IndexKind{.name = "bloom_ngram_filter",
                     .flag = "ngram",
                     .parameters = {{kGramSizeParameter, ParameterSpec::kInteger, 3, kMaxGramBytes},
                                    {kRateParameter, ParameterSpec::kProbability},
                                    {kCaseParameter, ParameterSpec::kBool}},
                     .serves = {Condition::kContains},
                     .accepts = AcceptedKeys::kText,
                     .build = &SkipIndex<NgramScheme>::Build,
                     .stored = &packs::StoredNgram()};
  return kind;
}

}  // namespace hayfork
