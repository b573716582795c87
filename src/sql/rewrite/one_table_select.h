// DuckDB tells a scan nothing of ORDER BY and LIMIT, so they are read from the text, where the text
// is plain enough.

#pragma once

#include <optional>
#include <span>
#include <string>

#include "hayfork/value.h"
#include "sql/rewrite/query_text.h"

namespace hayfork {

/// A SELECT that reads one table, as it is: without a join, a sample or new names for its columns.
/// A clause that it lacks is an empty span.
struct OneTableSelect {
  /// Empty if the table has none.
  std::string alias;
  QueryText::Span all;
  QueryText::Span list;
  QueryText::Span where;
  QueryText::Span order;
  /// From LIMIT or OFFSET on.
  QueryText::Span limit;
  /// It has GROUP BY, HAVING, WINDOW or QUALIFY.
  bool regroups = false;
};

/// The SELECT whose FROM clause has only `table`.
std::optional<OneTableSelect> ReadOneTableSelect(const QueryText& text, QueryText::Span table);

/// The value of a token such as `$1`; null for any other.
const Value* ParameterAt(const Token& token, std::span<const Value> parameters);

}  // namespace hayfork
