#include "index/ngram/ngram_kind.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "index/ngram/gram_plan.h"
#include "index/ngram/grams.h"
#include "index/skip_index.h"

namespace hayfork {
namespace {

constexpr std::string_view kSize = "ngram_size";
constexpr std::string_view kRate = "false_positive_probability";
constexpr std::string_view kCaseSensitive = "case_sensitive";

/// Testing more keys than this, gram by gram, costs as much as reading the fragment.
constexpr size_t kMaxKeys = 1024;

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
      : plan{IntegerParameter(definition, kSize), ProbabilityParameter(definition, kRate),
             fragments},
        fold(!BoolParameter(definition, kCaseSensitive).value_or(false)) {}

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
    return {{std::string(kSize), fmt::format("{}", fmt::join(std::views::keys(worst), "/"))},
            {std::string(kRate),
             plan.rate ? fmt::format("{}", *plan.rate)
                       : fmt::format("{:.2g}", fmt::join(std::views::values(worst), "/"))},
            {std::string(kCaseSensitive), fold ? "false" : "true"}};
  }

  GramPlan plan;
  bool fold;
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
    collector_.Collect(column, rows, lengths, scheme_.fold);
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
    if (condition.test == Condition::kIn) return AddChoice(condition.keys);
    if (condition.test != Condition::kContains) {
      return "it serves only =, IN and patterns that require some text";
    }
    if (condition.ignore_case && !scheme_.fold) {
      return "it is case-sensitive, and the condition ignores case";
    }
    return AddChoice({&condition.needle, 1});
  }

  bool MayMatch(const GramFilters& filters) const {
    return std::ranges::all_of(choices_, [&](const std::vector<NeedleGrams>& needles) {
      return std::ranges::any_of(
          needles, [&](const NeedleGrams& needle) { return filters.MayContain(needle); });
    });
  }

 private:
  std::string_view AddChoice(std::span<const std::string> texts) {
    if (texts.size() > kMaxKeys) return "the list is too long to test by its n-grams";
    std::vector<NeedleGrams> needles;
    needles.reserve(texts.size());
    for (const std::string& text : texts) {
      if (needles.emplace_back(text, scheme_.fold).Hashes(scheme_.plan.shortest()).empty()) {
        return "the text to find is shorter than its shortest n-gram";
      }
    }
    choices_.push_back(std::move(needles));
    return "";
  }

  const NgramScheme& scheme_;
  /// A row holds one needle of each choice.
  std::vector<std::vector<NeedleGrams>> choices_;
};

}  // namespace

const IndexKind& NgramKind() {
  static const IndexKind kind{.name = "bloom_ngram_filter",
                              .flag = "ngram",
                              .parameters = {{kSize, ParameterSpec::kInteger, 3, kMaxGramBytes},
                                             {kRate, ParameterSpec::kProbability},
                                             {kCaseSensitive, ParameterSpec::kBool}},
                              .needs_text = true,
                              .build = &SkipIndex<NgramScheme>::Build};
  return kind;
}

}  // namespace hayfork
