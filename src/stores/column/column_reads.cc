// Reads one version of a column table. The scanner reads the rows in its portions, and the rows in
// its log are read as those of a memory table are.

#include <algorithm>

#include "stores/column/column_table.h"
#include "stores/memory/memory_scan.h"

namespace hayfork {

arrow::Result<int64_t> ColumnTable::EstimateBytes(const RowSet& rows, std::span<const int> columns,
                                                  int64_t enough,
                                                  const ReadContext* context) const {
  return portions_.EstimateBytes(rows.Intersect(RowSet({0, portions_.row_limit()})), columns,
                                 enough, context);
}

std::vector<RowSet> ColumnTable::Split(const RowSet& rows) const {
  const RowRange log = state_.logged_rows();
  std::vector<RowSet> parts = portions_.Split(rows.Intersect(RowSet({0, log.begin})));
  std::ranges::move(
      SplitRows({state_.logged.fragments(), state_.dead, log.begin}, rows.Intersect(RowSet(log))),
      std::back_inserter(parts));
  return parts;
}

std::unique_ptr<PartReader> ColumnTable::Scan(const RowSet& part,
                                              const ScanRequest& request) const {
  const RowId first_logged = portions_.row_limit();
  if (!part.empty() && part.ranges().front().begin < first_logged) {
    return portions_.Scan(part, request);
  }
  return ScanRows({state_.logged.fragments(), state_.dead, first_logged}, *definition()->schema,
                  part, request.columns);
}

arrow::Result<FetchedRows> ColumnTable::Fetch(std::span<const RowId> rows,
                                              std::span<const int> columns,
                                              const ReadContext* context) const {
  const RowId first_logged = portions_.row_limit();
  const size_t stored = std::ranges::lower_bound(rows, first_logged) - rows.begin();
  ARROW_ASSIGN_OR_RAISE(FetchedRows fetched, portions_.Fetch(rows.first(stored), columns, context));
  FetchRows({state_.logged.fragments(), state_.dead, first_logged}, rows.subspan(stored), &fetched);
  return fetched;
}

}  // namespace hayfork
