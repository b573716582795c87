// Translates YQL's literals into DuckDB's.

#pragma once

#include <string>
#include <string_view>

#include <arrow/result.h>

namespace hayfork {

/// Returns the text of a quoted string or name, with its escapes resolved.
arrow::Result<std::string> UnescapeYql(std::string_view quoted);
/// Puts `text` between quotes, with the escapes that YQL needs.
std::string EscapeYql(std::string_view text, char quote);

/// Translates a number with a suffix or a base, such as `7ul` or `0x1F`. It gets a cast only if
/// `type_matters`. `is_negated` says that it follows a minus sign, which widens its range by one.
arrow::Result<std::string> NumberLiteral(std::string_view written, bool type_matters,
                                         bool is_negated);

/// Translates a string, or a literal such as `Timestamp("text")`. `type` is DuckDB's name.
arrow::Result<std::string> TypedLiteral(std::string_view type, std::string text);

}  // namespace hayfork
