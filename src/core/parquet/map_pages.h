#pragma once

#include <arrow/result.h>

#include "core/parquet/file_schema.h"
#include "core/parquet/row_group_map.h"
#include "core/storage/read_context.h"

namespace hayfork {

/// Reads the whole row group, on the caller's thread and a few MiB at a time, and returns its map
/// with pages.
arrow::Result<RowGroupMap> MapPages(InputFile& file, const FileSchema& schema,
                                    const RowGroupMap& row_group, const ReadContext& context);

}  // namespace hayfork
