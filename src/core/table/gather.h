// Copies scattered rows into new Arrow arrays.

#pragma once

#include <memory>
#include <span>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/index/fragment.h"

namespace hayfork {

/// Copies one column of `rows` into an array of `type`, which is the column's stored type or a
/// result type of it. Fails with StatusCode::CapacityError if the values overflow one array.
arrow::Result<std::shared_ptr<arrow::Array>> GatherColumn(
    std::span<const RowRef> rows, int column, const std::shared_ptr<arrow::DataType>& type);

/// Returns `count` copies of `value`, which is an array of one value of `field`, or null for NULL.
arrow::Result<std::shared_ptr<arrow::Array>> RepeatValue(const std::shared_ptr<arrow::Array>& value,
                                                         const std::shared_ptr<arrow::Field>& field,
                                                         int64_t count);

/// Where one column of new batches comes from.
struct GatherSource {
  std::span<const RowRef> rows;
  int column = 0;
};

/// Appends one batch of `schema` to `out`, or several if the values would overflow an array. There
/// must be a source for each field, and all must have the same number of rows.
arrow::Status GatherBatches(std::span<const GatherSource> sources,
                            const std::shared_ptr<arrow::Schema>& schema,
                            arrow::RecordBatchVector* out);

/// Does the same for some columns of one list of rows. An empty `columns` means all of them.
arrow::Status GatherBatches(std::span<const RowRef> rows, std::span<const int> columns,
                            const std::shared_ptr<arrow::Schema>& schema,
                            arrow::RecordBatchVector* out);

/// Appends to `rows` a reference to each row of `range`.
void LocateRange(const FragmentList& fragments, RowRange range, std::vector<RowRef>* rows);

}  // namespace hayfork
