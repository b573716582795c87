#pragma once

#include <arrow/result.h>

#include "core/parquet/file_schema.h"
#include "core/parquet/row_group_map.h"
#include "core/storage/read_context.h"

namespace hayfork {

/// Reads a whole row group and returns a map that has its pages. It reads a few MiB at a time, on
/// the caller's thread.
arrow::Result<RowGroupMap> MapPages(InputFile& file, const FileSchema& schema,
                                    const RowGroupMap& row_group, const ReadContext& context);

}  // namespace hayfork
