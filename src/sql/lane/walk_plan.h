// Plans a walk through a `sorted` index: for a page of rows, a narrow range, or min and max.

#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/scan/ordered_rows.h"
#include "duckdb/lookup/lookup_query.h"

namespace hayfork {

/// The range only has to include the rows that pass, since they are all tested.
struct WalkPlan {
  struct End {
    /// A slot for each of the fields after the `equal` ones.
    std::vector<int> slots;
    bool inclusive = true;
    /// For `a < x OR (a = y AND b < z)`, the slot of y, which must hold what the first one does.
    int same_as_first = -1;
  };

  enum Goal : uint8_t {
    kAllRows,
    kFirstRows,  ///< the rows up to the stage's LIMIT
    kExtremes,   ///< the first row in each of the directions
  };

  size_t index = 0;
  Goal goal = kAllRows;
  /// The slots that the index's leading fields must equal.
  std::vector<int> equal;
  End lower;
  End upper;
  OrderedRange::Nulls nulls = OrderedRange::kLeftOut;
  /// Whether each walk descends. Only kExtremes may need two.
  std::vector<bool> directions = {false};
  /// The columns of the leading sort keys, by which the walk delivers its rows in order.
  std::vector<int> sorted_by;
  /// Whether those are all the sort keys. Otherwise the walk must finish the last tie.
  bool sorts_fully = true;
  /// Those of them in which a NULL comes earlier in the walk than it should.
  std::vector<int> early_nulls;
  /// Whether the index holds every field that is tested, so that few rows will fail.
  bool holds_tested_fields = true;
};

/// Returns the best walk of `table`, which starts `stage`, or nothing if no index serves. The
/// tests must have their slots. `aggregates` are those that are computed of this table alone.
std::optional<WalkPlan> PlanWalk(int table, const TableDefinition& definition,
                                 const LookupStage& stage,
                                 std::span<const LookupOutput> aggregates);

}  // namespace hayfork
