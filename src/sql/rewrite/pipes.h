// A pipe gives its bytes once, but an INSERT's query is bound twice, and a subquery of keys may be
// run twice. Both stand in brackets, so a pipe that does is read through a copy.
// Hayfork's own readers of CSV and JSON copy a pipe wherever it stands.

#pragma once

#include <string>
#include <string_view>

#include <arrow/result.h>

#include "sql/execution.h"

namespace hayfork {

/// Names copies in place of the pipes within brackets.
arrow::Result<std::string> CopyInnerPipes(Execution& execution, std::string_view sql);

bool ReadsPipe(const StatementContext& statement, std::string_view sql);

}  // namespace hayfork
