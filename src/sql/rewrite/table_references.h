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

/// In order. Leaves out functions, and the names that mean a common table expression.
std::vector<TableReference> FindTableReferences(const QueryText& text);

}  // namespace hayfork
