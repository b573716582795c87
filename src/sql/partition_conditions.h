// Chooses partitions where there is no scan to offer a filter: for a lookup, and for UPDATE
// INDEXES.

#pragma once

#include <optional>
#include <span>
#include <string_view>

#include <arrow/result.h>

#include "core/storage/partition_matcher.h"
#include "duckdb/lookup/lookup_query.h"
#include "sql/duck.h"
#include "sql/lane/lookup_text.h"

namespace hayfork {

/// Returns a predicate that holds wherever a lookup's conditions on its only table do. Returns
/// nothing if the lookup lane could not take the statement on a table with this schema.
std::optional<Predicate> PredicateOfLookup(const LookupQuery& query, const LookupText& text,
                                           std::span<const Value> parameters,
                                           const arrow::Schema& schema);

/// Returns whether a lookup compares columns only with ids in hex, which seldom name partitions.
bool LooksUpOnlyIds(const LookupQuery& query, const LookupText& text,
                    std::span<const Value> parameters);

/// Has DuckDB bind a condition on partition columns, as it would a query's filter. Each of the
/// terms that AND joins must test one column. The columns' types are not known without a listing,
/// so a folder is ruled out only if it fails a term under each type that fits that term.
arrow::Result<PartitionMatcher> BindPartitionCondition(Duck& duck, const Execution& execution,
                                                       std::string_view condition);
/// Does as BindPartitionCondition for a caller without a database. It starts a DuckDB of its own.
arrow::Result<PartitionMatcher> ParsePartitionCondition(std::string_view condition);

}  // namespace hayfork
