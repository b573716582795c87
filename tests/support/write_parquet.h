// Parquet files on disk, by Arrow's writer.

#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/table/table.h"

namespace hayfork {

struct ParquetShape {
  int64_t group_rows = 1 << 20;
  int64_t page_rows = 1000;
  bool dictionary = true;
  bool v2_pages = false;
};

/// Makes the folders above `path` too. A file that is there is rewritten, under the same inode.
arrow::Status WriteParquet(const arrow::Table& rows, const std::string& path,
                           const ParquetShape& shape = {});

/// Whether a column of this stored type has it still when it is read back.
bool ParquetKeeps(const arrow::DataType& type);

/// The live rows of a memory table, in its stored types.
arrow::Result<std::shared_ptr<arrow::Table>> StoredRows(const std::shared_ptr<const Table>& table);

}  // namespace hayfork
