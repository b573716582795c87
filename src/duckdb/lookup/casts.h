// Judges the casts in a lookup's tests.

#pragma once

#include <cstdint>
#include <optional>

#include <duckdb/planner/expression.hpp>

namespace hayfork::lookup {

/// Returns what `expression` casts, or null if it is no cast.
const duckdb::Expression* CastInput(const duckdb::Expression& expression);

/// Whether a cast keeps every value as it is.
bool KeepsValues(const duckdb::LogicalType& from, const duckdb::LogicalType& to);

/// Says when a cast to `type` leaves alone a value that `field` can hold. Returns the bound for
/// LookupOperand::largest, which is 0 for "always", or nothing if that is in doubt.
std::optional<int64_t> LargestUnchanged(const duckdb::LogicalType& type,
                                        const duckdb::LogicalType& field);

}  // namespace hayfork::lookup
