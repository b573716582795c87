#include "index/bloom/key_hashes.h"

#include <algorithm>

namespace hayfork {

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
