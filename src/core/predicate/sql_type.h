// Arrow's types under the names that SQL gives them.

#pragma once

#include <string>

#include <arrow/type_fwd.h>

namespace hayfork {

/// Such as "BIGINT" or "STRUCT("a" VARCHAR[])"; valid in a CAST for every type that a table stores.
/// A type that SQL lacks goes by its Arrow name.
std::string SqlTypeName(const arrow::DataType& type);

/// The SQL type that an extension type carries, or "" for one that SQL does not know.
std::string ExtensionSqlName(const arrow::ExtensionType& type);

}  // namespace hayfork
