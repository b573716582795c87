// Checks NOT NULL and unique keys, for any store. An error names the offending values, and gives
// the row's position among those that the statement writes, starting at `rows_before` + 1.

#pragma once

#include <arrow/result.h>

#include "stores/table_writer.h"

namespace hayfork {

/// Formats some of a row's values for an error message: `id = 7` or `(region, seq) = ('eu', 7)`.
std::string DescribeKey(RowRef row, std::span<const int> columns);
/// Formats a row's key under a unique index, which may read `lower(email) = lower('Ann@x.org')`.
std::string DescribeKey(RowRef row, const IndexDefinition& index);

arrow::Status CheckNotNull(const TableDefinition& table, const FragmentList& added,
                           int64_t rows_before = 0);

/// Fails if two rows of `added` have the same key under `index`.
arrow::Status CheckNoRepeats(const IndexDefinition& index, const FragmentList& added,
                             int64_t rows_before = 0);

/// Checks each unique index before `change` appends the rows `added`. Their keys must differ from
/// each other, and from those of the live rows that the change does not erase.
arrow::Status CheckUniqueKeys(TableWriter& writer, const FragmentList& added, const Change& change);

}  // namespace hayfork
