// Arrow has many types for one SQL type. A table's schema uses one of them, which is called the
// stored type. A query's result uses the result type, which differs only as ResultType says.

#pragma once

#include <memory>
#include <string>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace hayfork {

/// Returns the stored type for an Arrow type. Fails for the few types that SQL cannot hold.
arrow::Result<std::shared_ptr<arrow::DataType>> StoredType(
    const std::shared_ptr<arrow::DataType>& type);

/// Returns the stored type with two changes: zoned timestamps are in `time_zone`, and HUGEINT is a
/// decimal, which other Arrow libraries can read.
arrow::Result<std::shared_ptr<arrow::DataType>> ResultType(
    const std::shared_ptr<arrow::DataType>& type, const std::string& time_zone);

/// Whether a column of the `stored` type may keep an array of `type` without converting it. Large
/// strings, string views and dictionaries are examples; ColumnView reads them all alike.
bool StoresInPlace(const arrow::DataType& type, const arrow::DataType& stored);

}  // namespace hayfork
