// Predicates for choosing partitions, from conditions that DuckDB does not bind: those of a lookup,
// and those of `UPDATE INDEXES WHERE`.

#pragma once

#include <optional>
#include <span>
#include <string_view>

#include <arrow/result.h>

#include "core/storage/partition_matcher.h"
#include "hayfork/value.h"
#include "sql/lane/lookup_shape.h"
#include "sql/lane/lookup_text.h"

namespace hayfork {

/// Returns a predicate that holds wherever the lookup's conditions do. Returns nothing if the
/// lookup lane could not take the statement on a table with this schema.
std::optional<Predicate> PredicateOfLookup(const LookupShape& shape, const LookupText& text,
                                           std::span<const Value> parameters,
                                           const arrow::Schema& schema);

/// Returns whether a lookup compares columns only with ids in hex, which seldom name partitions.
bool LooksUpOnlyIds(const LookupShape& shape, const LookupText& text,
                    std::span<const Value> parameters);

/// Parses conditions, joined by AND, that compare columns with literals or parameters. The columns'
/// types are not known, so a folder is ruled out only if it fails under each type that fits.
arrow::Result<PartitionMatcher> ParsePartitionCondition(std::string_view condition,
                                                        std::span<const Value> parameters = {});

}  // namespace hayfork
