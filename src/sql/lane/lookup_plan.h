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
  /// An index to probe, by its place in the table, and the test that pins each of its fields.
  struct Probe {
    size_t index = 0;
    std::vector<size_t> key_tests;
  };

  struct Aggregate {
    LookupShape::Function function{};
    int column = 0;
  };

  std::shared_ptr<arrow::Schema> schema;
  /// The table's columns, or else the places of the aggregates.
  std::vector<int> outputs;
  std::vector<Aggregate> aggregates;
  /// One for each of the shape's.
  std::vector<Test> tests;
  /// The columns that are returned, aggregated or tested.
  std::vector<int> columns_read;
  /// Those that could serve, the likeliest to find few rows first. With none, it is a short scan.
  std::vector<Probe> probes;
};

/// Nothing unless DuckDB is sure to compare values of the type as their keys do.
std::optional<KeyType> ComparableKeyType(const arrow::DataType& type);

/// Null when no index could serve, or when DuckDB should decide.
std::shared_ptr<const LookupPlan> PlanLookup(const LookupShape& shape, const TableDefinition& table,
                                             const std::string& time_zone);

}  // namespace hayfork
