#include "core/index/bloom/bloom_kind.h"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "core/index/bloom/bloom_filter.h"
#include "core/index/bloom/key_hashes.h"
#include "core/index/bloom/stored_bloom.h"
#include "core/index/skip_index.h"

namespace hayfork {
namespace {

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
        return !IsWorthTesting(hashes.size(), summary.rows) || summary.filter.MayContainAny(hashes);
      });
    }

   private:
    std::vector<std::vector<uint64_t>> lists_;
  };

  double rate;
};

}  // namespace

const IndexKind& BloomKind() {
  static const IndexKind& kind =
      *new IndexKind{.name = "bloom_filter",
                     .flag = "bloom",
                     .parameters = {{kRateParameter, ParameterSpec::kProbability}},
                     .serves = {Condition::kIn},
                     .build = &SkipIndex<BloomScheme>::Build,
                     .stored = &packs::StoredBloom()};
  return kind;
}

}  // namespace hayfork
