#pragma once

#include <memory>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace hayfork {

/// Converts an array to `type`, which must be the stored type or a result type of the array's own
/// type (stored_type.h). It copies only the buffers whose layout differs, and fails on a value that
/// `type` cannot hold exactly.
arrow::Result<std::shared_ptr<arrow::Array>> Conform(const std::shared_ptr<arrow::Array>& array,
                                                     const std::shared_ptr<arrow::DataType>& type);

arrow::Result<std::shared_ptr<arrow::RecordBatch>> Conform(
    const arrow::RecordBatch& batch, const std::shared_ptr<arrow::Schema>& schema);

/// Prepares batches from outside Hayfork for a table of `schema`. It validates them in full,
/// because all later code trusts their offsets and their UTF-8, and converts the columns that
/// cannot be stored as they are.
arrow::Result<arrow::RecordBatchVector> Admit(const arrow::RecordBatchVector& batches,
                                              const arrow::Schema& schema);

}  // namespace hayfork
