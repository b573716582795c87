#pragma once

#include <memory>
#include <string>
#include <vector>

#include <arrow/type_fwd.h>

#include "core/table/definition.h"
#include "sql/lane/lookup_shape.h"

namespace hayfork {

/// A LookupShape with its names resolved. It holds no data, and serves every version of the table
/// that has the same definition.
struct LookupPlan {
  struct Test {
    int column = 0;
    KeyType type;
  };
  /// An index to probe: its position in the table, and the = or IN test on each of its fields.
  struct Probe {
    size_t index = 0;
    std::vector<size_t> key_tests;
  };

  struct Aggregate {
    LookupShape::Function function{};
    int column = 0;
  };

  std::shared_ptr<arrow::Schema> schema;
  /// The table's column for each output or, with aggregates, each aggregate's position.
  std::vector<int> outputs;
  std::vector<Aggregate> aggregates;
  /// One for each of the shape's tests.
  std::vector<Test> tests;
  /// The columns that are returned, aggregated or tested.
  std::vector<int> columns_read;
  /// The indexes that could serve, starting with the likeliest to find few rows. If there are none,
  /// the plan is a short scan.
  std::vector<Probe> probes;
};

/// Returns the type's keys, or nothing unless DuckDB is sure to compare its values as their keys
/// compare.
std::optional<KeyType> ComparableKeyType(const arrow::DataType& type);

/// Plans a shape for a table. Returns null if no index could serve it, or if DuckDB should decide
/// what it means.
std::shared_ptr<const LookupPlan> PlanLookup(const LookupShape& shape, const TableDefinition& table,
                                             const std::string& time_zone);

}  // namespace hayfork
