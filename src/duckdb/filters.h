#pragma once

#include <arrow/type_fwd.h>

#include "duckdb/errors.h"
#include "sql/execution.h"

namespace hayfork {

/// The filters that DuckDB offers a scan of a table with this schema, as a Predicate.
/// What it does not recognise becomes Predicate::Unknown.
ScanFilter TranslateFilters(duck::TableFunction::FilterPushdownInput& input,
                            const arrow::Schema& schema, const Execution& execution);

}  // namespace hayfork
