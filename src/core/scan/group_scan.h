#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include <arrow/result.h>

#include "core/scan/group_reader.h"
#include "core/table/table.h"

namespace hayfork {

/// Streams what a scan wants of one row group. Where it pays, it reads the filter's columns first,
/// keeps the values of the rows that may pass, and reads the other columns only for those rows. One
/// thread at a time may use it.
class GroupScan {
 public:
  /// Both arguments must outlive the scan.
  GroupScan(OpenGroup& group, const ScanRequest& request) : group_(group), request_(request) {}

  /// Call this once, before the other methods. `rows` counts from the row group's first row.
  arrow::Status Start(const RowSet& rows);

  bool done() const { return reader_->done() && passed_rows_.left() == 0; }
  /// Returns the next batch, which may have no rows. Do not call it once the scan is done.
  arrow::Result<GroupBatch> Next();

 private:
  bool ShouldFilterFirst(int64_t rows) const;
  /// Reads the filter's columns, fills `passed_values_`, and returns those of `rows` that may pass.
  /// It gives up, after little work, when so many pass that reading them apart would not pay.
  arrow::Result<std::optional<RowSet>> FilterFirst(const RowSet& rows);

  OpenGroup& group_;
  const ScanRequest& request_;
  /// Reads `other_columns_` if the filter came first, and otherwise all of the request's.
  std::optional<GroupReader> reader_;

  // These are used only if the filter came first. They hold what Next has not returned yet.
  RowTaker passed_rows_{RowSet()};
  /// The values of the filter's columns in `passed_rows_`.
  std::deque<std::shared_ptr<arrow::RecordBatch>> passed_values_;
  /// The request's columns that the filter does not test, and their values in the next rows.
  std::vector<int> other_columns_;
  std::shared_ptr<arrow::RecordBatch> other_values_;
};

}  // namespace hayfork
