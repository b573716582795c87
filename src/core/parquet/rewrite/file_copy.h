#pragma once

#include <functional>

#include <arrow/status.h>

#include "core/parquet/rewrite/categories.h"
#include "core/storage/read_context.h"

namespace hayfork {

/// Receives the bytes of a file in order, with the offset at which they belong.
using CopySink = std::function<arrow::Status(int64_t offset, std::string_view bytes)>;

/// Writes to `out` a copy of a Parquet file without the `dropped` rows.
///
/// The other rows are copied as levels and physical values, and the schema and the key-value
/// metadata byte for byte, except that Enum types lose the `erased` values. Every row group is
/// encoded anew, even one that loses no row, because a dictionary may hold values that only other
/// row groups use. Beside the footers, the copy holds a few pages of one column at a time, and that
/// column chunk's dictionary and codes.
arrow::Status CopyParquetWithout(InputFile& file, const DeadRows& dropped, const Categories& erased,
                                 const CopySink& out, const ReadContext& context);

}  // namespace hayfork
