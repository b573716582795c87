#pragma once

#include <string>

#include <arrow/result.h>

#include "hayfork/session.h"
#include "pod/source.h"

namespace hayfork {

/// A query that reads a source's files with DuckDB's readers, guessing nothing but the types.
/// Those come from every row: from a sample, a late 1.5 would be rounded into an integer column.
arrow::Result<std::string> SourceQuery(const DatasetFiles& source, Session& session);

}  // namespace hayfork
