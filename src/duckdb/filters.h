#pragma once

#include <arrow/type_fwd.h>

#include "duckdb/errors.h"
#include "duckdb/query_host.h"

namespace hayfork {

/// Returns the filters that DuckDB offers a scan of a table with this schema, as a Predicate.
/// What it does not recognise becomes Predicate::Unknown. With `for_listing`, the result is for a
/// PartitionMatcher, which also understands casts of text.
ScanFilter TranslateFilters(duck::TableFunction::FilterPushdownInput& input,
                            const arrow::Schema& schema, const QueryHost& host, bool for_listing);

}  // namespace hayfork
