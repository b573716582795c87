#pragma once

#include <memory>
#include <span>
#include <vector>

#include <arrow/result.h>

#include "core/index/dead_rows.h"
#include "core/table/table.h"

namespace hayfork {

/// Reads a table by the row numbers that its indexes answer with. Memory tables, column tables and
/// files are read this way. A row's number means nothing to another version of the table.
class NumberedRows {
 public:
  virtual ~NumberedRows() = default;

  /// Rows are numbered from 0 up to this limit. Deleted rows have numbers too.
  virtual RowId row_limit() const = 0;
  /// Returns the deleted rows, or null if there are none.
  virtual const DeadRows* dead_rows() const { return nullptr; }
  bool IsLive(RowId row) const {
    const DeadRows* dead = dead_rows();
    return dead == nullptr || !dead->Contains(row);
  }

  /// Returns the rows that may pass `filter`, judged only by where they lie, as in a partition.
  virtual RowSet Narrow(const RowMatcher& /*filter*/) const { return RowSet({0, row_limit()}); }

  /// Cuts a selection into parts, in order, each of which is enough work for one thread. No two
  /// parts have rows of the same fragment.
  virtual std::vector<RowSet> Split(const RowSet& rows) const = 0;

  /// Returns a reader for one part, and reads nothing yet. The table and both arguments must
  /// outlive the reader.
  virtual std::unique_ptr<PartReader> Scan(const RowSet& part,
                                           const ScanRequest& request) const = 0;

  /// Fetches `rows`, which must ascend unless the table lies in memory. The caller may read only
  /// `columns` from the result, and finds them at the positions that they have in the table.
  virtual arrow::Result<FetchedRows> Fetch(std::span<const RowId> rows,
                                           std::span<const int> columns,
                                           const ReadContext* context) const = 0;
};

}  // namespace hayfork
