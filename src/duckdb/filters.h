#pragma once

#include <arrow/type_fwd.h>

#include "duckdb/errors.h"
#include "duckdb/query_host.h"

namespace hayfork {

/// Returns the filters that DuckDB offers a scan of a table with this schema, as a Predicate.
/// What it does not recognise becomes Predicate::Unknown.
ScanFilter TranslateFilters(duck::TableFunction::FilterPushdownInput& input,
                            const arrow::Schema& schema, const QueryHost& host);

/// Returns the same filters for a PartitionMatcher, which also understands casts of text.
Predicate TranslateForListing(duck::TableFunction::FilterPushdownInput& input,
                              const arrow::Schema& schema, const QueryHost& host);

}  // namespace hayfork
