#pragma once

#include <memory>
#include <vector>

#include <arrow/result.h>

#include "core/parquet/file_schema.h"
#include "core/parquet/row_group_map.h"
#include "core/storage/read_context.h"

namespace hayfork {

struct Footer {
  /// Files with the same columns usually share one object, through the context's cache.
  std::shared_ptr<const FileSchema> schema;
  /// The row groups in the file's order, including empty ones. Their maps have no pages.
  std::vector<RowGroupMap> row_groups;
};

/// Reads a file's footer in one request, or in two if it is over 64 KiB. It skips statistics and
/// Bloom filters. A file that is truncated, encrypted or not Parquet gives an error that names it.
arrow::Result<Footer> ReadFooter(InputFile& file, const ReadContext& context);

}  // namespace hayfork
