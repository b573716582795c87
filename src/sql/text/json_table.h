// Surveys JSON files, and writes the SQL that reads them as a table.

#pragma once

#include <span>

#include <arrow/status.h>

#include "sql/text/text_table.h"

namespace hayfork {

/// Reads all of the local `files`, and fills `table` with the SQL that gives their exact values.
arrow::Status DescribeJson(std::span<const FileInfo> files, const TextSource& source,
                           const ReadContext& context, const AskDuck& ask, TextTable& table);

}  // namespace hayfork
