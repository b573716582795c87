#include "core/index/bloom/key_hashes.h"

#include <algorithm>

#include "core/index/bloom/bloom_filter.h"
#include "core/index/kind.h"

namespace hayfork {

// By default, the power of ten at which a lookup reads at most 0.02 fragments in vain. A table that
// grows keeps its older, looser filters, which adds under 0.02 for each tenfold growth.
double KeyFilterRate(const IndexDefinition& definition, size_t fragments) {
  uint64_t one_in = 1000;
  while (one_in < 50 * fragments) one_in *= 10;
  return ProbabilityParameter(definition, kRateParameter).value_or(1 / static_cast<double>(one_in));
}

std::span<const uint64_t> DistinctKeyHashes(const ColumnView& column, RowRange rows,
                                            DistinctWords& scratch) {
  scratch.Clear();
  for (RowId row = rows.begin; row < rows.end; ++row) {
    if (!column.IsNull(row)) scratch.Add(column.Hash(row));
  }
  return scratch.Words();
}

std::vector<uint64_t> KeyHashes(std::span<const Key> keys) {
  std::vector<uint64_t> hashes(keys.size());
  std::ranges::transform(keys, hashes.begin(), HashKey);
  return hashes;
}

}  // namespace hayfork
