#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/predicate/key.h"
#include "duckdb/lookup/lookup_query.h"
#include "hayfork/value.h"
#include "sql/lane/lookup_text.h"

namespace hayfork {

/// Returns an operand's key in a column. Returns nothing unless DuckDB is sure to compare the
/// column with exactly that value, which rules out NULL, and casts that may round or fail.
std::optional<Key> OperandKey(const LookupOperand& operand, std::span<const Argument> arguments,
                              std::span<const Value> parameters, const KeyType& column);

/// Does the same for an operand that may be a list, and appends its keys.
bool AppendKeys(const LookupOperand& operand, std::span<const Argument> arguments,
                std::span<const Value> parameters, const KeyType& column, std::vector<Key>* keys);

/// Returns the count of a LIMIT or an OFFSET, or nothing unless DuckDB is sure to read it the same
/// way.
std::optional<int64_t> ResolveCount(const LookupCount& count, std::span<const Argument> arguments,
                                    std::span<const Value> parameters);

}  // namespace hayfork
