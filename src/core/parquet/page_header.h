#pragma once

#include <cstdint>
#include <optional>

#include <arrow/result.h>

#include "core/parquet/chunk_map.h"

namespace hayfork::pq {

struct PageHeader {
  int64_t header_size = 0;
  /// This is false for the kinds of page that readers skip.
  bool is_known = false;
  /// The page's offset and rows are not set.
  PageMap page;
};

/// Parses a page's header. Returns nothing if `bytes` do not start with a whole header, because
/// they are too few or are damaged.
arrow::Result<std::optional<PageHeader>> ParsePageHeader(Bytes bytes, const ChunkMap& chunk);

}  // namespace hayfork::pq
