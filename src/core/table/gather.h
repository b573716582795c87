// Copies scattered rows into new Arrow arrays.

#pragma once

#include <memory>
#include <span>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/index/fragment.h"

namespace hayfork {

/// Column `column` of `rows`, as `type`: the column's stored type, or a result type of it.
/// Fails with StatusCode::CapacityError when the values overflow one array.
arrow::Result<std::shared_ptr<arrow::Array>> GatherColumn(
    std::span<const RowRef> rows, int column, const std::shared_ptr<arrow::DataType>& type);

/// Where one column of new batches comes from.
struct GatherSource {
  std::span<const RowRef> rows;
  int column = 0;
};

/// Appends batches of `schema` to `out`: one, unless its values would overflow an array.
/// There is a source for each field, and all have the same number of rows.
arrow::Status GatherBatches(std::span<const GatherSource> sources,
                            const std::shared_ptr<arrow::Schema>& schema,
                            arrow::RecordBatchVector* out);

/// The same, for the given columns of one list of rows; for all columns when none are given.
arrow::Status GatherBatches(std::span<const RowRef> rows, std::span<const int> columns,
                            const std::shared_ptr<arrow::Schema>& schema,
                            arrow::RecordBatchVector* out);

/// Appends the places of `range`'s rows.
void LocateRange(const FragmentList& fragments, RowRange range, std::vector<RowRef>* rows);

}  // namespace hayfork
