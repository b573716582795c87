#include "core/index/ngram/stored_ngram.h"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/index/bloom/filter_format.h"
#include "core/index/bloom/filter_query.h"
#include "core/index/ngram/gram_filter_maker.h"
#include "core/index/ngram/gram_plan.h"
#include "core/index/ngram/grams.h"

namespace hayfork::packs {
namespace {

/// Fragments differ in their longest grams, from this length up.
constexpr int kLeadingLength = 5;

/// A test for each length that all of `needles` reach. The longest grams tell the most.
void AddGramTests(std::span<const NeedleGrams> needles, const GramPlan& plan,
                  std::vector<FilterTest>* tests) {
  bool longest = true;
  for (int length = plan.length.value_or(kMaxGramBytes); length >= plan.shortest(); --length) {
    const auto too_short = [&](const NeedleGrams& needle) { return needle.Hashes(length).empty(); };
    if (std::ranges::any_of(needles, too_short)) continue;
    FilterTest& test = tests->emplace_back();
    test.tag = length;
    test.leads = std::exchange(longest, false) || length >= kLeadingLength;
    for (const NeedleGrams& needle : needles) test.AddAlternative(needle.Hashes(length));
  }
}

class StoredNgramFormat final : public FilterFormat {
 public:
  std::unique_ptr<FilterMaker> MakeFilterMaker(const SectionPlan& plan) const override {
    return MakeGramFilterMaker(plan);
  }

  bool IsTag(int tag) const override { return tag >= 1 && tag <= kMaxGramBytes; }

  PreparedQuery Prepare(const IndexDefinition& definition, Conjunction conditions,
                        const ProbeLimits&, int64_t) const override {
    const GramPlan plan = GramPlan::For(definition, 0);
    std::vector<FilterTest> tests;
    std::string_view reason = "no condition tests its column";
    for (const Condition* condition : conditions) {
      if (condition->field != definition.fields.front()) continue;
      std::vector<NeedleGrams> needles;
      reason = plan.FindNeedles(*condition, &needles);
      if (reason.empty()) AddGramTests(needles, plan, &tests);
    }
    if (tests.empty()) return {nullptr, reason};
    return {MakeFilterQuery(std::move(tests))};
  }

  IndexParameters Describe(const IndexDefinition& definition,
                           std::span<const std::string_view> heads) const override {
    const GramPlan plan = GramPlan::For(definition, 0);
    std::set<int> lengths;
    for (const FilterClass& of : ClassesIn(heads)) lengths.insert(of.tag);
    if (lengths.empty()) {
      for (const int length : plan.Lengths(0)) lengths.insert(length);
    }
    IndexParameters parameters = {
        {std::string(kGramSizeParameter), fmt::format("{}", fmt::join(lengths, "/"))},
        {std::string(kCaseParameter), plan.fold ? "false" : "true"}};
    if (plan.rate) parameters[std::string(kRateParameter)] = fmt::format("{}", *plan.rate);
    return parameters;
  }
};

}  // namespace

const SectionFormat& StoredNgram() {
  static const auto& format = *new StoredNgramFormat;
  return format;
}

}  // namespace hayfork::packs
