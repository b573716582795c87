#pragma once

#include "core/predicate/predicate.h"
#include "duckdb/errors.h"

namespace hayfork {

/// Registers kKeysFunction, which query_host.h describes.
void RegisterKeysFunction(duck::Connection& connection);

/// Returns the predicate that `field`, of `type`, holds one of the values in the one column of
/// `keys`. It is unknown unless SQL compares the two types exactly.
Predicate IsAmongKeys(const FieldRef& field, const KeyType& type,
                      const arrow::RecordBatchVector& keys);

}  // namespace hayfork
