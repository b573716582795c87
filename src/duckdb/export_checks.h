// Refuses the SQL types that a round trip through Arrow would change.

#pragma once

#include <arrow/status.h>
#include <arrow/type_fwd.h>

#include "duckdb/errors.h"

namespace hayfork {

/// Fails on an exported column that holds an ENUM, a VARIANT or a GEOMETRY, at any depth.
arrow::Status CheckKeepsType(const arrow::Field& column);

/// Fails if one of a query's columns has a collation, since its values would compare differently
/// once it is lost.
arrow::Status CheckHasNoCollation(const duck::Schema& columns);

}  // namespace hayfork
