// Rewrites or refuses the clauses and expressions of YQL that DuckDB would accept with another
// meaning. This is the first step of FromYql.

#pragma once

#include <string>
#include <string_view>

#include <arrow/result.h>

namespace hayfork {

/// Returns the statement without comments, and still with YQL's quotes, literals and type names.
/// Once those are translated, DuckDB runs it as YDB runs `yql`.
arrow::Result<std::string> WithYqlMeanings(std::string_view yql);

}  // namespace hayfork
