#pragma once

#include <optional>
#include <span>

#include "core/predicate/key.h"
#include "core/storage/partition_filter.h"
#include "hayfork/value.h"
#include "sql/lane/lookup_shape.h"
#include "sql/lane/lookup_text.h"

namespace hayfork {

/// The operand's key in a column. Nothing unless DuckDB is sure to compare the column with exactly
/// that value: not for a cast that may round or fail, and not for NULL.
std::optional<Key> OperandKey(LookupShape::Operand operand, std::span<const Argument> arguments,
                              std::span<const Value> parameters, const KeyType& column);

/// The shape's tests, for choosing the partitions to list.
PartitionFilter PartitionTestsOf(const LookupShape& shape, std::span<const Argument> arguments,
                                 std::span<const Value> parameters);

/// A LIMIT's count, likewise.
std::optional<int64_t> LimitOf(const Argument& argument, std::span<const Value> parameters);

}  // namespace hayfork
