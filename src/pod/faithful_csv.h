#pragma once

#include <string>

#include <arrow/result.h>

#include "hayfork/session.h"

namespace hayfork {

/// A query of `read_csv(arguments)` that keeps two things which DuckDB would lose. In a column of
/// text, `""` is the empty string; elsewhere it stays NULL. A column stays text rather than round a
/// whole number to a DOUBLE. It reads the files to find those columns.
arrow::Result<std::string> FaithfulCsvQuery(const std::string& arguments, Session& session);

}  // namespace hayfork
