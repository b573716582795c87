// Gives Arrow's types their SQL names.

#pragma once

#include <string>

#include <arrow/type_fwd.h>

namespace hayfork {

/// Returns a name such as "BIGINT" or "STRUCT("a" VARCHAR[])", which is valid in a CAST for every
/// type that a table stores. A type that SQL lacks gets its Arrow name.
std::string SqlTypeName(const arrow::DataType& type);

/// Returns the SQL type that an extension type stands for, or "" if SQL does not know it.
std::string ExtensionSqlName(const arrow::ExtensionType& type);

}  // namespace hayfork
