// Translates between the yql dialect and DuckDB's. docs/yql.md lists the differences.

#pragma once

#include <string>
#include <string_view>

#include <arrow/result.h>

namespace hayfork {

arrow::Result<std::string> FromYql(std::string_view yql);

/// Spells a CREATE statement in YQL, so that FromYql turns it back into one of the same meaning.
std::string ToYql(std::string_view sql);

}  // namespace hayfork
