#pragma once

#include <vector>

#include "catalog/table_name.h"
#include "sql/rewrite/query_text.h"

namespace hayfork {

/// A name that stands where a query reads a table.
struct TableReference {
  TableName name;
  QueryText::Span span;
  bool has_schema = false;
  bool has_alias = false;
};

/// Returns, for each token, whether it stands where the query reads a table.
std::vector<bool> FindTablePlaces(const QueryText& text);

/// Returns the tables that a query names, in order, without functions and common table expressions.
std::vector<TableReference> FindTableReferences(const QueryText& text);

}  // namespace hayfork
