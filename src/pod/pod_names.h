// Parses the SQL that a spicepod holds: names, column references and queries.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

namespace hayfork {

/// Returns `text` without the white space at its ends.
std::string_view TrimBlanks(std::string_view text);

/// The name of a dataset or a view.
struct PodName {
  std::string schema;  ///< may be empty
  std::string table;

  /// Returns the name unquoted, for messages.
  std::string ToString() const;
  /// Returns the name quoted, for statements.
  std::string ToSql() const;
};

/// Parses `table` or `schema.table`. Each name is folded to lower case unless it is quoted.
arrow::Result<PodName> ParsePodName(std::string_view text);

/// Parses a list of columns, such as `id`, `(a, b)`, `a, b` or `"a.b"`.
arrow::Result<std::vector<std::string>> ParseColumnReference(std::string_view text);

/// Returns `sql` without a closing `;` or comment, so that it can stand inside another statement.
/// Fails if it could reach outside parentheses put around it.
arrow::Result<std::string> SingleQuery(std::string_view sql);

}  // namespace hayfork
