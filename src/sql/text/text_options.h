// Reads the options of read_csv, read_json, COPY FROM and a pod's CSV files. Each option is
// honoured or refused, and none switches to another reader.

#pragma once

#include <string_view>

#include <arrow/status.h>

#include "sql/rewrite/reader_call.h"
#include "sql/text/text_table.h"

namespace hayfork {

/// Applies one option, whose name is in lower case, to `source`. Set its `is_json` first.
arrow::Status ApplyTextOption(std::string_view name, const ReaderArgument& value,
                              TextSource& source);

}  // namespace hayfork
