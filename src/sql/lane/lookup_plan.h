// Chooses the indexes by which a lookup reaches its tables, and the order of its joins.

#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/index/fragment.h"
#include "core/table/definition.h"
#include "duckdb/lookup/lookup_query.h"
#include "sql/lane/walk_plan.h"

namespace hayfork {

/// A table as the planner sees it.
struct PlannedTable {
  std::string name;
  std::shared_ptr<const TableDefinition> definition;
  /// The columns that are returned, aggregated, tested or sorted by, in ascending order.
  std::vector<int> columns_read;
  /// A row of NULLs, if the table is in a left join.
  std::shared_ptr<const Fragment> null_row;
};

/// How to run a LookupQuery. It holds no data, and serves every version of its tables that has the
/// same definitions.
struct LookupPlan {
  /// The operands of one test.
  struct Slot {
    KeyType type;
    bool is_pattern = false;
    std::vector<LookupOperand> operands;
    /// The keys of the operands that are no arguments. A pattern keeps those in `operands`.
    std::vector<Key> fixed_keys;
  };

  /// An index that finds keys, by its position in the table.
  struct Probe {
    /// Where the keys for one of the index's fields are: in a slot, or else in earlier rows.
    struct Part {
      int slot = -1;
      LookupField from;
    };

    size_t index = 0;
    std::vector<Part> parts;
    /// The positions of the parts that come from earlier rows.
    std::vector<size_t> joined_parts;
  };

  /// The reading of one table.
  struct Step {
    int table = 0;
    bool is_left = false;
    /// The indexes that could serve, starting with the likeliest to find few rows.
    std::vector<Probe> probes;
    /// Only the first step may have a walk.
    std::optional<WalkPlan> walk;
    std::vector<LookupCondition> on;
    /// The stage's tests whose last table is this one.
    std::vector<LookupCondition> tests;
  };

  struct Stage {
    /// The tests of the rows that the stage before has left.
    std::vector<LookupCondition> tests;
    std::vector<Step> steps;
    std::vector<LookupSortKey> order;
    LookupWindow window;
    /// The columns in which no two rows may be equal, or none if rows need not be compared.
    std::vector<LookupSortKey> distinct;
  };

  std::vector<PlannedTable> tables;
  std::vector<Slot> slots;
  std::vector<Stage> stages;
  /// Whether skip indexes may leave so few rows of the only table that the lane can scan them.
  bool may_scan = false;

  std::shared_ptr<arrow::Schema> schema;
  std::vector<LookupOutput> outputs;
  bool aggregates = false;
  LookupWindow window;
  /// For each output, its column in its table, in `constants` or in the row of aggregates.
  std::vector<int> output_columns;
  /// One row with the constants among the outputs. It is null if there are none, or aggregates.
  std::shared_ptr<const Fragment> constants;

  const Step& first_step() const { return stages.front().steps.front(); }
};

/// Returns the type's keys, or nothing unless DuckDB is sure to compare its values as their keys
/// compare.
std::optional<KeyType> ComparableKeyType(const arrow::DataType& type);

/// Plans a query for tables that have their names and definitions. If the lane cannot run it, the
/// error says why.
arrow::Result<std::shared_ptr<const LookupPlan>> PlanLookup(LookupQuery query,
                                                            std::vector<PlannedTable> tables,
                                                            const std::string& time_zone);

}  // namespace hayfork
