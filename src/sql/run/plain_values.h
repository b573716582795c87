// A fast path for INSERT ... VALUES. DuckDB takes longer to plan such a statement than a disk takes
// to sync it.

#pragma once

#include <memory>
#include <span>

#include <arrow/type_fwd.h>

#include "hayfork/value.h"
#include "sql/parse/ast.h"

namespace hayfork {

/// Returns the statement's rows with all of the table's columns, provided that each value is a
/// literal or a parameter that its column holds exactly. Returns null on any doubt. `listed` gives
/// the columns that the values go to.
std::shared_ptr<arrow::RecordBatch> PlainValues(const TableDefinition& table,
                                                const ast::Insert& insert,
                                                std::span<const int> listed,
                                                std::span<const Value> parameters);

}  // namespace hayfork
