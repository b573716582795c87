// Writes ordinary Parquet that is quick to fetch single rows from: small pages, and small
// dictionaries. Its page maps lie between the last row group and the footer, where other readers do
// not look, so every page that we read has a checksum.

#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/storage/read_context.h"

namespace hayfork {

/// Where a portion keeps what is needed to read it: its FileSchema, then a RowGroupMap for each row
/// group, one after another.
struct PortionDirectory {
  int64_t offset = 0;
  int64_t schema_bytes = 0;
  std::vector<int64_t> map_bytes;
};

struct WrittenPortion {
  /// The file, in pieces.
  arrow::BufferVector pieces;
  PortionDirectory directory;
};

/// Each of `row_groups` has rows, in batches of `schema`.
arrow::Result<WrittenPortion> WritePortion(const std::shared_ptr<arrow::Schema>& schema,
                                           std::span<const arrow::RecordBatchVector> row_groups,
                                           int threads, const ReadContext& context);

}  // namespace hayfork
