// Reads a LookupQuery out of the plan that DuckDB's binder makes, before any optimization. So
// names, brackets, views and CTEs mean to the lookup lane what they mean to DuckDB.

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "duckdb/lookup/lookup_query.h"
#include "duckdb/query_host.h"

namespace hayfork {

class DuckInstance;
class ParsedQuery;
struct DuckConnection;

/// Where an argument stands in a statement's text.
struct ArgumentPlace {
  std::string_view text;
  size_t offset = 0;
  /// The offset of the token before it, such as a minus sign or DATE.
  size_t offset_before = 0;
  /// Whether that token is LIMIT, OFFSET, FIRST or NEXT.
  bool is_count = false;
};

struct LookupReading {
  /// Why the statement is not a lookup, or "" if it is one.
  std::string refusal;
  LookupQuery query;
  /// The query's tables.
  std::vector<Source> tables;
  /// For each argument, whether the query also holds for other values of the same type. It does not
  /// for the 1 of `ORDER BY 1`, for example.
  std::vector<bool> may_vary;
};

/// Binds `query` with the parameters of the connection's host. It throws if DuckDB cannot.
LookupReading ReadLookup(DuckInstance& instance, DuckConnection& connection,
                         const ParsedQuery& query, std::span<const ArgumentPlace> arguments);

}  // namespace hayfork
