// Makes the types of JSON columns exact. DuckDB's reader passes each fraction through a double,
// cuts times to microseconds, and matches keys only in their exact case.

#pragma once

#include <span>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "core/text/csv_options.h"
#include "core/text/json_shape.h"

namespace hayfork {

/// The shapes of the values that make the rows: the outermost ones, and an outer array's elements.
std::vector<JsonShape*> RecordShapes(JsonShape& root);

/// For `columns` whose types the user has declared, marks in the shapes what a clean copy must
/// change. With `check_dates`, fails on a date that a cast would misread.
arrow::Status MendForDeclaredTypes(JsonShape& root, const CsvOptions& options, bool check_dates);

/// Takes the `columns` that DuckDB's reader infers, and returns those whose type should be another,
/// with that type. Marks in the shapes what a clean copy must change, so that a cast gives it
/// exactly. With `dates`, strings that are all ISO dates or times get such a type.
std::vector<CsvTarget> MendInferredTypes(JsonShape& root, std::span<const CsvTarget> columns,
                                         bool dates, std::vector<std::string>& warnings);

}  // namespace hayfork
