// Arrow has many types for one SQL type. A table's schema names one of them, the stored type, and a
// result's schema another, the result type. They differ only as ResultType says.

#pragma once

#include <memory>
#include <string>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace hayfork {

/// Fails for the few types that SQL cannot hold.
arrow::Result<std::shared_ptr<arrow::DataType>> StoredType(
    const std::shared_ptr<arrow::DataType>& type);

/// The stored type, with zoned timestamps in `time_zone`, and HUGEINT as a decimal, which other
/// Arrow libraries can read.
arrow::Result<std::shared_ptr<arrow::DataType>> ResultType(
    const std::shared_ptr<arrow::DataType>& type, const std::string& time_zone);

/// Whether a fragment may keep an array of `type` as it is, in a column of the `stored` type: as
/// large or view strings, say, or a dictionary. ColumnView reads all of those alike.
bool StoresInPlace(const arrow::DataType& type, const arrow::DataType& stored);

}  // namespace hayfork
