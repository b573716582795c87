// Checks that values lie within their types. The bits of a TIME, a DECIMAL and a few other types
// can hold more than the type allows, and DuckDB prints such values wrongly or fails on them.

#pragma once

#include <string_view>

#include <arrow/status.h>
#include <arrow/type_fwd.h>

namespace hayfork {

/// Checks every offset, count and string, as Arrow's full validation does, but not the ranges of
/// times and decimals. SQL has some values, such as 24:00, that Arrow calls invalid. The array
/// must have passed Arrow's quick validation.
arrow::Status CheckArrowLayout(const arrow::ArrayData& data);

/// Fails if the array holds, at any depth, a value that its SQL type does not have. Call it on
/// data from outside. The array's layout must already be known to be sound.
arrow::Status CheckSqlValues(const arrow::ArrayData& data);

/// Fails, and names the column, if a result holds a HUGEINT of 39 digits. Results give HUGEINT as
/// decimal128(38, 0), so call this before a batch goes to another library in Arrow's format.
arrow::Status CheckHugeintsFitArrow(const arrow::RecordBatch& batch);
arrow::Status CheckHugeintsFitArrow(const arrow::ArrayData& column, std::string_view name);

}  // namespace hayfork
