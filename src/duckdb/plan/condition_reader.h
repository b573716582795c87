// Turns lowered conditions into a scan's filter. It adds two things to the translator of
// duckdb/filters.h: the keys of joins, and a quick way with long lists.

#pragma once

#include <functional>
#include <span>

#include "duckdb/filters.h"
#include "duckdb/plan/join_keys.h"

namespace hayfork::planning {

/// Returns the rows that were collected for a join, or null if they are not known.
using CollectedRows = std::function<const duckdb::ColumnDataCollection*(const JoinKeys&)>;

/// Adds `conditions` to `filters`. Their columns must be numbered as in the table of `source`.
/// Without `collected`, nothing is known of any join.
void ReadConditions(duckdb::ClientContext& context, const Source& source,
                    const Expressions& conditions, const CollectedRows& collected,
                    ScanFilters* filters);

/// Returns the fields of a table that `condition` tests.
std::vector<FieldRef> FieldsIn(const duckdb::Expression& condition, const TableDefinition& table);

/// Whether one of the table's indexes covers one of `fields`.
bool IsAnyIndexed(std::span<const FieldRef> fields, const TableDefinition& table);

}  // namespace hayfork::planning
