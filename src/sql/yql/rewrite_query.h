// The first step in translating YQL. It finds the clauses and expressions that DuckDB would accept
// with another meaning, and rewrites or refuses them.

#pragma once

#include <string>
#include <string_view>

#include <arrow/result.h>

namespace hayfork {

/// Returns a statement without comments that DuckDB, once it is respelled, runs as YDB runs `yql`.
arrow::Result<std::string> WithYqlMeanings(std::string_view yql);

}  // namespace hayfork
