// A query that wants only the first rows of one table tells its scan so. Under ORDER BY it also
// gains a last sort key,
//
//   ORDER BY ts DESC, hayfork_top_n_observer(ts, n) LIMIT 100
//
// which is the same for every row. It is there to show the scan each row that has passed the
// filter, so that the scan knows when to stop.

#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <arrow/result.h>

#include "sql/execution.h"

namespace hayfork {

/// What the scan of a query's one table can be told about the query's LIMIT.
struct LimitedQuery {
  /// The table whose scan may stop early. Its `first_rows` say how many rows the query needs, and
  /// in which order. It is empty on any doubt.
  Source source;
  /// The place in the text at which to add the last sort key; 0 for none.
  size_t observer_at = 0;
  std::string sort_key;

  /// Returns the query with that key added. `handle` is the n above.
  std::string Rewrite(std::string sql, int64_t handle) const;
};

LimitedQuery ReadLimit(Execution& execution, std::string_view sql);

}  // namespace hayfork
