#pragma once

#include <memory>
#include <span>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "sql/duck.h"
#include "sql/parse/ast.h"

namespace hayfork {

/// Returns the fields for the columns of a CREATE TABLE. DuckDB parses their types and tries their
/// defaults. A type that would come back from Arrow as another type, such as ENUM, is refused.
arrow::Result<arrow::FieldVector> DeclaredColumns(Duck& duck,
                                                  const std::shared_ptr<Execution>& execution,
                                                  std::span<const ast::Column> columns);

}  // namespace hayfork
