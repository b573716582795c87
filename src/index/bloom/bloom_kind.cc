#include "index/bloom/bloom_kind.h"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "index/bloom/bloom_filter.h"
#include "index/bloom/key_hashes.h"
#include "index/skip_index.h"

namespace hayfork {
namespace {

constexpr std::string_view kRate = "false_positive_probability";

/// Testing a key costs about as much as reading a row, so a list much longer than a fragment is
/// better left to the scan. One of up to this length is always tested.
constexpr int64_t kShortList = 4096;

/// The power of ten at which a lookup reads at most 0.02 fragments in vain. A table that grows
/// keeps its older, looser filters, which adds under 0.02 for each tenfold growth.
double DefaultRate(size_t fragments) {
  uint64_t one_in = 1000;
  while (one_in < 50 * fragments) one_in *= 10;
  return 1.0 / static_cast<double>(one_in);
}

struct BloomScheme {
  struct Summary {
    BloomFilter filter;
    int64_t rows = 0;

    int64_t size_bytes() const { return sizeof(Summary) + filter.size_bytes(); }
  };

  BloomScheme(const IndexDefinition& definition, size_t fragments)
      : rate(ProbabilityParameter(definition, kRate).value_or(DefaultRate(fragments))) {}

  IndexParameters Describe(const SharedVector<Summary>&) const {
    return {{std::string(kRate), fmt::format("{}", rate)}};
  }

  class Builder {
   public:
    explicit Builder(const BloomScheme& scheme) : rate_(scheme.rate) {}

    Summary Summarize(const ColumnView& column, RowRange rows) {
      const std::span<const uint64_t> hashes = DistinctKeyHashes(column, rows, scratch_);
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
      lists_.push_back(KeyHashes(condition.keys));
      return "";
    }

    bool MayMatch(const Summary& summary) const {
      return std::ranges::all_of(lists_, [&](const std::vector<uint64_t>& hashes) {
        return std::ssize(hashes) > std::max(kShortList, 2 * summary.rows) ||
               summary.filter.MayContainAny(hashes);
      });
    }

   private:
    std::vector<std::vector<uint64_t>> lists_;
  };

  double rate;
};

}  // namespace

const IndexKind& BloomKind() {
  static const IndexKind kind{.name = "bloom_filter",
                              .flag = "bloom",
                              .parameters = {{kRate, ParameterSpec::kProbability}},
                              .build = &SkipIndex<BloomScheme>::Build};
  return kind;
}

}  // namespace hayfork
