#pragma once

#include <memory>
#include <string>
#include <vector>

#include <arrow/type_fwd.h>

#include "sql/lane/lookup_shape.h"
#include "table/definition.h"

namespace hayfork {

/// A LookupShape with its names resolved. It holds no data, and serves every version of the table
/// that has the same definition.
struct LookupPlan {
  struct Test {
    int column = 0;
    KeyType type;
  };
  /// An index to probe, by its place in the table, and the test that pins each of its fields.
  struct Probe {
    size_t index = 0;
    std::vector<size_t> key_tests;
  };

  std::shared_ptr<arrow::Schema> schema;
  std::vector<int> outputs;
  /// One for each of the shape's.
  std::vector<Test> tests;
  /// The outputs and the tested columns.
  std::vector<int> columns_read;
  /// Those that could serve, the likeliest to find few rows first. Never empty.
  std::vector<Probe> probes;
};

/// Null when no index finds rows by the pinned columns, or when DuckDB should decide.
std::shared_ptr<const LookupPlan> PlanLookup(const LookupShape& shape, const TableDefinition& table,
                                             const std::string& time_zone);

}  // namespace hayfork
