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

/// Returns the shapes of the rows: the top-level values, and the elements of a top-level array.
std::vector<JsonShape*> RecordShapes(JsonShape& root);

/// Marks in the shapes what a clean copy must change before the reader can infer useful types. Keys
/// that differ only in case get a suffix, and numbers and booleans among strings get quotes.
void MendClashes(const std::vector<JsonShape*>& shapes);

/// Marks in the shapes what a clean copy must change to fit the declared columns of `options`. With
/// `check_dates`, it fails on a date that a cast would misread.
arrow::Status MendForDeclaredTypes(JsonShape& root, const CsvOptions& options, bool check_dates);

/// Takes the `columns` that DuckDB's reader has inferred, and returns those that need a cast, with
/// their exact types. It marks in the shapes what a clean copy must change for that, and undoes
/// MendClashes for a map's keys and inside JSON values. With `dates`, strings that are all ISO
/// dates or times get such a type. `limits_depth` says that the user has asked for JSON below some
/// depth.
std::vector<CsvTarget> MendInferredTypes(JsonShape& root, std::span<const CsvTarget> columns,
                                         bool dates, bool limits_depth,
                                         std::vector<std::string>& warnings);

}  // namespace hayfork
