#pragma once

#include <cstdint>
#include <optional>

#include <arrow/result.h>

#include "core/parquet/chunk_map.h"

namespace hayfork::pq {

struct PageHeader {
  int64_t header_size = 0;
  /// False for kinds of page that readers pass over.
  bool is_known = false;
  /// Its offset and rows are not set.
  PageMap page;
};

/// Empty if `bytes` do not start with a whole header: there are too few, or they are damaged.
arrow::Result<std::optional<PageHeader>> ParsePageHeader(Bytes bytes, const ChunkMap& chunk);

}  // namespace hayfork::pq
