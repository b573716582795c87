#pragma once

#include <memory>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace hayfork {

/// The array as `type`, which is the stored type or a result type of the array's own
/// (stored_type.h). Only buffers whose layout differs are copied. A value that `type` cannot hold
/// exactly is an error.
arrow::Result<std::shared_ptr<arrow::Array>> Conform(const std::shared_ptr<arrow::Array>& array,
                                                     const std::shared_ptr<arrow::DataType>& type);

arrow::Result<std::shared_ptr<arrow::RecordBatch>> Conform(
    const arrow::RecordBatch& batch, const std::shared_ptr<arrow::Schema>& schema);

/// Makes batches from outside fit for a table of `schema`: checks them in full, since everything
/// later trusts their offsets and their UTF-8, and conforms what cannot be stored in place.
arrow::Result<arrow::RecordBatchVector> Admit(const arrow::RecordBatchVector& batches,
                                              const arrow::Schema& schema);

}  // namespace hayfork
