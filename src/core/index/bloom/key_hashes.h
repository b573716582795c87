// What a filter of keys holds, and what it is asked, however it is stored.

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/index/bloom/distinct_words.h"
#include "core/index/index.h"
#include "core/index/row_set.h"
#include "core/predicate/column_view.h"

namespace hayfork {

/// How often a filter may pass an absent key, in a table of this many fragments.
double KeyFilterRate(const IndexDefinition& definition, size_t fragments);

/// The distinct hashes of the keys in `rows`. They lie in `scratch`, which is cleared first.
std::span<const uint64_t> DistinctKeyHashes(const ColumnView& column, RowRange rows,
                                            DistinctWords& scratch);

/// Rows that hold one of `keys` have one of these hashes.
std::vector<uint64_t> KeyHashes(std::span<const Key> keys);

}  // namespace hayfork
