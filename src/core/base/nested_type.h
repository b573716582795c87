#pragma once

#include <memory>

#include <arrow/type_fwd.h>

namespace hayfork {

/// Returns a nested type like `type`, with other children. Any other type is returned as it is.
std::shared_ptr<arrow::DataType> WithChildren(const std::shared_ptr<arrow::DataType>& type,
                                              const arrow::FieldVector& children);

}  // namespace hayfork
