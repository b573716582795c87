// Rewrites the operators, casts and functions that DuckDB spells as YQL does but gives another
// meaning. Each function takes the text of the operands, and returns an expression with YDB's
// meaning. The operands and the result are both spelled in the yql dialect.
//
// The operands' types are not known here. So an expression tests them with typeof(), which DuckDB
// folds away, and calls error() for a type whose meaning it cannot give.

#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <arrow/result.h>

namespace hayfork {

/// Returns nothing if the binary operator means the same in DuckDB for these operands.
std::optional<std::string> YqlOperator(std::string_view left, std::string_view symbol,
                                       std::string_view right);

/// Rewrites `container[index]`, where a list counts from 0.
std::string YqlSubscript(std::string_view container, std::string_view index);

/// Rewrites `CAST(value AS type)`, which in YQL gives NULL for a value that does not fit.
std::string YqlCast(std::string_view value, std::string_view type);

/// Returns nothing if DuckDB's function of that name means the same, or if YQL has none. `window`
/// is the call's OVER clause, or empty. It is an error if the meaning cannot be given.
arrow::Result<std::optional<std::string>> YqlFunction(std::string_view name,
                                                      std::span<const std::string> arguments,
                                                      std::string_view window);

}  // namespace hayfork
