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
  /// In the file's order, empty ones included. They have no pages.
  std::vector<RowGroupMap> row_groups;
};

/// One request, or two for a footer over 64 KiB. A file that is cut short, encrypted or not Parquet
/// gives an error that names it. Statistics and Bloom filters are passed over.
arrow::Result<Footer> ReadFooter(InputFile& file, const ReadContext& context);

}  // namespace hayfork
