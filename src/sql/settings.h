#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/base/parallel.h"
#include "core/scan/table_scan.h"
#include "sql/dialect.h"

namespace hayfork {

/// A session's settings, which SET changes. docs/sql.md describes each.
struct Settings {
  ScanSettings scan{.hash_index_min_rows = int64_t{256} * CoreCount()};
  bool lookup_lane = true;
  /// If this is absent, each store uses its own default.
  std::optional<int64_t> fragment_rows;
  std::string index_dir;
  int64_t index_memory = int64_t{1} << 30;
  int64_t trust_listing_seconds = 0;
  bool skip_unreadable_files = false;
  bool synchronous = true;
  Dialect dialect = Dialect::kDuckDb;
  /// The zone's name as DuckDB spells it.
  std::string time_zone = "UTC";
  /// Whether the SQL comes from a server's client (guest/guest_policy.h). No statement changes
  /// this.
  bool guest = false;
};

}  // namespace hayfork
