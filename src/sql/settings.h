#pragma once

#include <cstdint>
#include <string>

#include "base/parallel.h"
#include "hayfork/database.h"
#include "table/scan.h"

namespace hayfork {

/// What SET changes. docs/sql.md describes each.
struct Settings {
  ScanSettings scan{.hash_index_min_rows = int64_t{256} * CoreCount()};
  bool lookup_lane = true;
  int64_t fragment_rows = TableOptions().fragment_rows;
  /// As DuckDB spells it.
  std::string time_zone = "UTC";
};

}  // namespace hayfork
