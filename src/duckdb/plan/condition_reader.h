// Turns lowered conditions into a scan's filter. To the translator of duckdb/filters.h, it adds the
// keys of joins, a quick way with long lists, and the forms of wrapped_conditions.h.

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

/// Whether one of the table's indexes covers one of `fields`, or a function of one.
bool IsAnyIndexed(std::span<const FieldRef> fields, const TableDefinition& table);

}  // namespace hayfork::planning
