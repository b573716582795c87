// Writes a portion, which is ordinary Parquet with small pages and small dictionaries, so that
// single rows are quick to fetch. Its page maps lie between the last row group and the footer,
// where other readers do not look. So every page that Hayfork reads has a checksum.

#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/storage/read_context.h"

namespace hayfork {

/// Says where a portion stores its FileSchema and then a RowGroupMap for each row group, one after
/// another.
struct PortionDirectory {
  int64_t offset = 0;
  int64_t schema_bytes = 0;
  std::vector<int64_t> map_bytes;
};

struct WrittenPortion {
  /// The file's bytes, in consecutive buffers.
  arrow::BufferVector pieces;
  PortionDirectory directory;
};

/// Encodes a portion in memory. Each of `row_groups` must have rows, in batches of `schema`.
arrow::Result<WrittenPortion> WritePortion(const std::shared_ptr<arrow::Schema>& schema,
                                           std::span<const arrow::RecordBatchVector> row_groups,
                                           int threads, const ReadContext& context);

}  // namespace hayfork
