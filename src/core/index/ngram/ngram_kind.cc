#include "core/index/ngram/ngram_kind.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <set>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/index/ngram/gram_filter_maker.h"
#include "core/index/ngram/gram_plan.h"
#include "core/index/ngram/grams.h"
#include "core/index/skip_index.h"

namespace hayfork {
namespace {

/// The filters of one fragment.
struct GramFilters {
  struct Level {
    int length = 0;  ///< 0 in an unused level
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

/// Returns the parameters of an index whose filters have grams of these lengths.
IndexParameters GramParameters(const GramPlan& plan, const auto& lengths) {
  IndexParameters parameters = {
      {std::string(kGramSizeParameter), fmt::format("{}", fmt::join(lengths, "/"))},
      {std::string(kCaseParameter), plan.fold ? "false" : "true"}};
  if (plan.rate) parameters[std::string(kRateParameter)] = fmt::format("{}", *plan.rate);
  return parameters;
}

struct NgramScheme {
  using Summary = GramFilters;
  class Builder;
  class Probe;

  NgramScheme(const IndexDefinition& definition, size_t fragments)
      : plan(GramPlan::For(definition, fragments)) {}

  /// Unless the user chose a rate, this gives the worst rate among the fragments for each length.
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
    IndexParameters parameters = GramParameters(plan, std::views::keys(worst));
    parameters.try_emplace(std::string(kRateParameter),
                           fmt::format("{:.2g}", fmt::join(std::views::values(worst), "/")));
    return parameters;
  }

  GramPlan plan;
};

class NgramScheme::Builder {
 public:
  explicit Builder(const NgramScheme& scheme) : scheme_(scheme) {}

  GramFilters Summarize(const ColumnView& column, RowRange rows) {
    const int64_t text_bytes = TextBytes(column, rows);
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
  /// A matching row holds at least one needle from each of these lists.
  std::vector<std::vector<NeedleGrams>> choices_;
};

class StoredNgramFormat final : public packs::FilterFormat {
 public:
  std::unique_ptr<packs::FilterMaker> MakeFilterMaker(
      const packs::SectionPlan& plan) const override {
    return packs::MakeGramFilterMaker(plan);
  }
  bool IsTag(int tag) const override { return tag >= 1 && tag <= kMaxGramBytes; }

  /// Adds a test for each length that all the needles reach. The longest grams tell the most.
  std::string_view AddTests(const IndexDefinition& definition, const Condition& condition,
                            std::vector<packs::FilterTest>* tests) const override {
    // Fragments differ in the length of their longest grams, which is at least this.
    constexpr int kLeadingLength = 5;
    const GramPlan plan = GramPlan::For(definition, 0);
    std::vector<NeedleGrams> needles;
    const std::string_view reason = plan.FindNeedles(condition, &needles);
    if (!reason.empty()) return reason;
    bool longest = true;
    for (int length = plan.length.value_or(kMaxGramBytes); length >= plan.shortest(); --length) {
      const auto too_short = [&](const NeedleGrams& each) { return each.Hashes(length).empty(); };
      if (std::ranges::any_of(needles, too_short)) continue;
      packs::FilterTest& test = tests->emplace_back();
      test.tag = length;
      test.leads = std::exchange(longest, false) || length >= kLeadingLength;
      for (const NeedleGrams& needle : needles) test.AddAlternative(needle.Hashes(length));
    }
    return "";
  }

  IndexParameters Describe(const IndexDefinition& definition,
                           std::span<const std::string_view> heads) const override {
    const GramPlan plan = GramPlan::For(definition, 0);
    std::set<int> lengths;
    for (const packs::FilterClass& of : ClassesIn(heads)) lengths.insert(of.tag);
    if (lengths.empty()) {
      for (const int length : plan.Lengths(0)) lengths.insert(length);
    }
    return GramParameters(plan, lengths);
  }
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
                     .stored = new StoredNgramFormat};
  return kind;
}

}  // namespace hayfork
