// The options of read_csv, read_json and COPY FROM. Each is honoured or refused, and none brings in
// another reader.

#pragma once

#include <string>

#include <arrow/status.h>

#include "sql/rewrite/reader_call.h"
#include "sql/text/text_table.h"

namespace hayfork {

/// Applies one option, whose name is in lower case, to a source whose `is_json` is set.
arrow::Status ApplyTextOption(const std::string& name, const ReaderArgument& value,
                              TextSource& source);

}  // namespace hayfork
