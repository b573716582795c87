// Reading one version of a column table. The scanner reads the rows in its portions, and the rows
// in its log are read as those of a memory table are.

#pragma once

#include <memory>
#include <span>
#include <vector>

#include <arrow/result.h>

#include "stores/column/portion_snapshot.h"

namespace hayfork {

/// Implements the methods of Table and NumberedRows that have the same names.
class ColumnReads {
 public:
  /// `state` must outlive this object, and this object must outlive its readers.
  explicit ColumnReads(const ColumnState& state) : state_(state), portions_(state) {}

  std::vector<RowSet> Split(const RowSet& rows) const;
  std::unique_ptr<PartReader> Scan(const RowSet& part, const ScanRequest& request) const;
  arrow::Result<FetchedRows> Fetch(std::span<const RowId> rows, std::span<const int> columns,
                                   const ReadContext* context) const;
  arrow::Result<int64_t> EstimateBytes(const RowSet& rows, std::span<const int> columns,
                                       int64_t enough, const ReadContext* context) const {
    return portions_.EstimateBytes(InPortions(rows), columns, enough, context);
  }

 private:
  RowSet InPortions(const RowSet& rows) const {
    return rows.Intersect(RowSet({0, portions_.row_limit()}));
  }

  const ColumnState& state_;
  const PortionSnapshot portions_;
};

}  // namespace hayfork
