// One type for a column whose files differ, and the way to it.

#pragma once

#include <memory>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace hayfork {

/// The narrowest type for the values of both, which are result types (stored_type.h). Null if there
/// is none. docs/files.md gives the rules.
std::shared_ptr<arrow::DataType> CommonType(const std::shared_ptr<arrow::DataType>& a,
                                            const std::shared_ptr<arrow::DataType>& b);

/// An array from a file, for a column of the stored type `type`, which is its own or a CommonType
/// of it. What StoresInPlace allows stays as it is.
arrow::Result<std::shared_ptr<arrow::Array>> WidenArray(
    const std::shared_ptr<arrow::Array>& array, const std::shared_ptr<arrow::DataType>& type);

}  // namespace hayfork
