#include "core/index/bloom/stored_bloom.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "core/index/bloom/filter_format.h"
#include "core/index/bloom/filter_query.h"
#include "core/index/bloom/key_hashes.h"
#include "core/index/kind.h"

namespace hayfork::packs {
namespace {

class KeyFilterMaker final : public FilterMaker {
 public:
  explicit KeyFilterMaker(double rate) : rate_(rate) {}

  void Begin(int64_t, std::vector<LooseFilter> given) override {
    filters_ = std::move(given);
    hashes_.Clear();
  }
  void Add(const ColumnView& column, RowRange rows) override {
    for (RowId row = rows.begin; row < rows.end; ++row) {
      if (!column.IsNull(row)) hashes_.Add(column.Hash(row));
    }
  }
  std::vector<LooseFilter> End() override {
    const std::span<const uint64_t> hashes = hashes_.Words();
    if (filters_.empty()) {
      BloomShape shape = hashes.empty() ? BloomShape() : BloomShape::ForRate(hashes.size(), rate_);
      shape.bits = RoundUpToLadder(shape.bits);
      filters_.emplace_back(FilterClass{0, shape});
    }
    filters_.front().Add(hashes);
    return std::exchange(filters_, {});
  }

 private:
  double rate_;
  DistinctWords hashes_;
  std::vector<LooseFilter> filters_;
};

class StoredBloomFormat final : public FilterFormat {
 public:
  std::unique_ptr<FilterMaker> MakeFilterMaker(const SectionPlan& plan) const override {
    return std::make_unique<KeyFilterMaker>(KeyFilterRate(*plan.definition, plan.table_fragments));
  }

  bool IsTag(int tag) const override { return tag == 0; }

  PreparedQuery Prepare(const IndexDefinition& definition, Conjunction conditions,
                        const ProbeLimits&, int64_t) const override {
    std::vector<FilterTest> tests;
    std::string_view reason = "no condition tests its column";
    for (const Condition* condition : conditions) {
      if (condition->field != definition.fields.front()) continue;
      reason = "it serves only = and IN";
      if (condition->test != Condition::kIn) continue;
      FilterTest& test = tests.emplace_back();
      for (const uint64_t hash : KeyHashes(condition->keys)) test.AddAlternative({&hash, 1});
    }
    if (tests.empty()) return {nullptr, reason};
    return {MakeFilterQuery(std::move(tests))};
  }

  IndexParameters Describe(const IndexDefinition& definition,
                           std::span<const std::string_view> heads) const override {
    double rate = KeyFilterRate(definition, 0);
    const std::vector<FilterClass> classes = ClassesIn(heads);
    if (!classes.empty() && !ProbabilityParameter(definition, kRateParameter)) {
      // Default rates are powers of ten, and each probe halves the rate.
      const auto probes = [](const FilterClass& of) { return of.shape.probes; };
      const int fewest = probes(std::ranges::min(classes, {}, probes));
      rate = 1 / std::pow(10.0, std::round(fewest * std::log10(2.0)));
    }
    return {{std::string(kRateParameter), fmt::format("{}", rate)}};
  }
};

}  // namespace

const SectionFormat& StoredBloom() {
  static const auto& format = *new StoredBloomFormat;
  return format;
}

}  // namespace hayfork::packs
