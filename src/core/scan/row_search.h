// The ways in which a scan of a numbered table searches for a query's first rows.

#pragma once

#include <memory>

#include <arrow/result.h>

#include "core/scan/first_rows.h"
#include "core/scan/prune.h"

namespace hayfork {

/// Hands out rows of a plan in steps, the most promising first. One thread at a time may use it.
class FirstRowSearch {
 public:
  virtual ~FirstRowSearch() = default;

  /// Returns the next rows, or none once no other row can change the result. It may return a row
  /// more than once. The steps start small and grow, so that a long search needs few of them.
  /// `all_observed` says that the query has seen the rows of all earlier steps.
  virtual arrow::Result<RowSet> Next(bool all_observed) = 0;

  /// Whether the next step should wait until the query has seen the rows of the last.
  virtual bool awaits_rows() const { return false; }
  /// Whether the search began as a walk of an index, and has turned to another way.
  virtual bool gave_up_walk() const { return false; }
  /// The index that orders the rows, or null if they come in the table's order.
  const TableIndex* index() const { return index_; }

 protected:
  const TableIndex* index_ = nullptr;
};

bool HoldsRow(const RowSet& rows, RowId row);
RowSet UnionOf(const RowSet& a, const RowSet& b);
/// Returns the rows of `a` that are not in `b`.
RowSet DifferenceOf(const RowSet& a, const RowSet& b);

/// Returns the index that has the bounds of `field`, or null.
const TableIndex* FindBoundingIndex(const Table& table, const FieldRef& field);

// These return null if no index serves the order. All their arguments must outlive the search.

/// Searches a few fragments at a time: in the order of their bounds, or in the table's order if the
/// query has none.
arrow::Result<std::unique_ptr<FirstRowSearch>> SearchByBounds(const ScanPlan& plan,
                                                              const FirstRows& wanted,
                                                              const ReadContext* context);

/// Searches row by row in the order of an index. It turns to SearchByBounds, or else to all the
/// rows, if the filter rejects so many that this would be slower.
std::unique_ptr<FirstRowSearch> SearchInOrder(const ScanPlan& plan, const FirstRows& wanted,
                                              const ReadContext* context);

}  // namespace hayfork
