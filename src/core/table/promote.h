// Converts a file's values to their column's common type (common_type.h), exactly or not at all.

#pragma once

#include <memory>
#include <optional>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace hayfork {

/// Converts an array from a file to `type`, the stored type of its column. What StoresInPlace
/// allows stays as it is. Fails if `type` cannot hold one of the values. A DOUBLE holds a decimal
/// if it prints as that number.
arrow::Result<std::shared_ptr<arrow::Array>> PromoteArray(
    const std::shared_ptr<arrow::Array>& array, const std::shared_ptr<arrow::DataType>& type);

/// A lower and an upper bound, in another type, for each value of an array.
struct ValueBounds {
  std::shared_ptr<arrow::Array> lower;
  std::shared_ptr<arrow::Array> upper;
};

/// Returns close bounds for the values of an array that PromoteArray refuses because it would have
/// to round them. Returns nothing for nested values, and for those outside the range of `type`.
std::optional<ValueBounds> BoundValues(const std::shared_ptr<arrow::Array>& array,
                                       const std::shared_ptr<arrow::DataType>& type);

bool IsJsonType(const arrow::DataType& type);

}  // namespace hayfork
