// Computes the hashes that a Bloom filter of keys holds and is asked for, both in memory and in
// packs.

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/index/bloom/distinct_words.h"
#include "core/index/index.h"
#include "core/index/row_set.h"
#include "core/predicate/column_view.h"

namespace hayfork {

/// Returns the false positive rate for each filter, in a table of this many fragments.
double KeyFilterRate(const IndexDefinition& definition, size_t fragments);

/// Returns the distinct hashes of the keys in `rows`. They are held in `scratch`, which is cleared
/// first.
std::span<const uint64_t> DistinctKeyHashes(const ColumnView& column, RowRange rows,
                                            DistinctWords& scratch);

/// Returns hashes such that a row with one of `keys` has one of them.
std::vector<uint64_t> KeyHashes(std::span<const Key> keys);

}  // namespace hayfork
