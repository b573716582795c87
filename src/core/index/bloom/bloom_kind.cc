#include "core/index/bloom/bloom_kind.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "core/index/bloom/bloom_filter.h"
#include "core/index/bloom/distinct_words.h"
#include "core/index/bloom/filter_format.h"
#include "core/index/skip_index.h"

namespace hayfork {
namespace {

/// Returns the false positive rate for each filter, in a table of this many fragments.
///
/// The default is the power of ten at which a lookup reads at most 0.02 fragments in vain. A table
/// that grows keeps its older, looser filters, which adds under 0.02 for each tenfold growth.
double KeyFilterRate(const IndexDefinition& definition, size_t fragments) {
  uint64_t one_in = 1000;
  while (one_in < 50 * fragments) one_in *= 10;
  return ProbabilityParameter(definition, kRateParameter).value_or(1 / static_cast<double>(one_in));
}

void AddKeyHashes(const ColumnView& column, RowRange rows, DistinctWords& hashes) {
  for (RowId row = rows.begin; row < rows.end; ++row) {
    if (!column.IsNull(row)) hashes.Add(column.Hash(row));
  }
}

struct BloomScheme {
  struct Summary {
    BloomFilter filter;
    int64_t rows = 0;

    int64_t size_bytes() const { return sizeof(Summary) + filter.size_bytes(); }
  };

  BloomScheme(const IndexDefinition& definition, size_t fragments)
      : rate(KeyFilterRate(definition, fragments)) {}

  IndexParameters Describe(const SharedVector<Summary>&) const {
    return {{std::string(kRateParameter), fmt::format("{}", rate)}};
  }

  class Builder {
   public:
    explicit Builder(const BloomScheme& scheme) : rate_(scheme.rate) {}

    Summary Summarize(const ColumnView& column, RowRange rows) {
      scratch_.Clear();
      AddKeyHashes(column, rows, scratch_);
      const std::span<const uint64_t> hashes = scratch_.Words();
      return {BloomFilter(hashes, BloomShape::ForRate(hashes.size(), rate_)), rows.size()};
    }

   private:
    double rate_;
    DistinctWords scratch_;
  };

  class Probe {
   public:
    explicit Probe(const BloomScheme&) {}

    std::string_view Add(const Condition& condition) {
      if (condition.test != Condition::kIn) return "it serves only = and IN";
      std::ranges::transform(condition.keys, lists_.emplace_back(condition.keys.size()).begin(),
                             HashKey);
      return "";
    }

    bool MayMatch(const Summary& summary) const {
      return std::ranges::all_of(lists_, [&](const std::vector<uint64_t>& hashes) {
        return !IsWorthTesting(hashes.size(), summary.rows) || summary.filter.MayContainAny(hashes);
      });
    }

   private:
    std::vector<std::vector<uint64_t>> lists_;
  };

  double rate;
};

class KeyFilterMaker final : public packs::FilterMaker {
 public:
  explicit KeyFilterMaker(double rate) : rate_(rate) {}

  void Begin(int64_t, std::vector<packs::LooseFilter> given) override {
    filters_ = std::move(given);
    hashes_.Clear();
  }
  void Add(const ColumnView& column, RowRange rows) override {
    AddKeyHashes(column, rows, hashes_);
  }
  std::vector<packs::LooseFilter> End() override {
    const std::span<const uint64_t> hashes = hashes_.Words();
    if (filters_.empty()) {
      BloomShape shape = hashes.empty() ? BloomShape() : BloomShape::ForRate(hashes.size(), rate_);
      shape.bits = packs::RoundUpToLadder(shape.bits);
      filters_.emplace_back(packs::FilterClass{0, shape});
    }
    filters_.front().Add(hashes);
    return std::exchange(filters_, {});
  }

 private:
  double rate_;
  DistinctWords hashes_;
  std::vector<packs::LooseFilter> filters_;
};

class StoredBloomFormat final : public packs::FilterFormat {
 public:
  std::unique_ptr<packs::FilterMaker> MakeFilterMaker(
      const packs::SectionPlan& plan) const override {
    return std::make_unique<KeyFilterMaker>(KeyFilterRate(*plan.definition, plan.table_fragments));
  }
  bool IsTag(int tag) const override { return tag == 0; }

  std::string_view AddTests(const IndexDefinition&, const Condition& condition,
                            std::vector<packs::FilterTest>* tests) const override {
    if (condition.test != Condition::kIn) return "it serves only = and IN";
    packs::FilterTest& test = tests->emplace_back();
    for (const Key& key : condition.keys) test.AddAlternative(std::array{HashKey(key)});
    return "";
  }

  IndexParameters Describe(const IndexDefinition& definition,
                           std::span<const std::string_view> heads) const override {
    double rate = KeyFilterRate(definition, 0);
    const std::vector<packs::FilterClass> classes = ClassesIn(heads);
    if (!classes.empty() && !ProbabilityParameter(definition, kRateParameter)) {
      // Default rates are powers of ten, and each probe halves the rate.
      const auto probes = [](const packs::FilterClass& of) { return of.shape.probes; };
      const int fewest = probes(std::ranges::min(classes, {}, probes));
      rate = 1 / std::pow(10.0, std::round(fewest * std::log10(2.0)));
    }
    return {{std::string(kRateParameter), fmt::format("{}", rate)}};
  }
};

}  // namespace

const IndexKind& BloomKind() {
  static const IndexKind& kind =
      *new IndexKind{.name = "bloom_filter",
                     .flag = "bloom",
                     .parameters = {{kRateParameter, ParameterSpec::kProbability}},
                     .serves = {Condition::kIn},
                     .build = &SkipIndex<BloomScheme>::Build,
                     .stored = new StoredBloomFormat};
  return kind;
}

}  // namespace hayfork
