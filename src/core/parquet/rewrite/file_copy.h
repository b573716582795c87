#pragma once

#include <arrow/status.h>

#include "core/parquet/rewrite/categories.h"
#include "core/storage/read_context.h"

namespace hayfork {

/// Writes to `out` a copy of a Parquet file without the `dropped` rows, and does not commit it.
///
/// The other rows are copied as levels and physical values, and the schema and the key-value
/// metadata byte for byte, except that Enum types lose the `erased` values. Every row group is
/// encoded anew, even one that loses no row, because a dictionary may hold values that only other
/// row groups use. Beside the footers, the copy holds a few pages of one column at a time, and that
/// column chunk's dictionary and codes.
arrow::Status CopyParquetWithout(InputFile& file, const DroppedRows& dropped,
                                 const Categories& erased, OutputFile& out,
                                 const ReadContext& context);

}  // namespace hayfork
