#include "stores/column/column_reads.h"

#include <algorithm>
#include <utility>

#include "stores/memory/memory_scan.h"

namespace hayfork {
namespace {

/// Reads a part that lies in the log.
class LoggedPartReader final : public PartReader {
 public:
  LoggedPartReader(const ColumnState& state, const RowSet& part, const ScanRequest& request)
      : first_row_(state.layout->rows) {
    for (const RowRange range : part.ranges()) state.dead.AddLive(range, &rows_);
    rows_ = rows_.Shifted(-first_row_);
    reader_ = ScanRows(state.logged, *state.definition().schema, rows_, request.columns);
  }

  arrow::Result<std::optional<ScannedRows>> Next() override {
    ARROW_ASSIGN_OR_RAISE(std::optional<ScannedRows> scanned, reader_->Next());
    if (scanned) scanned->rows = scanned->rows.Shifted(first_row_);
    return scanned;
  }

 private:
  const RowId first_row_;
  RowSet rows_;
  std::unique_ptr<PartReader> reader_;
};

}  // namespace

std::vector<RowSet> ColumnReads::Split(const RowSet& rows) const {
  std::vector<RowSet> parts = portions_.Split(InPortions(rows));
  const RowRange log = state_.logged_rows();
  const RowSet logged = rows.Intersect(RowSet(log)).Shifted(-log.begin);
  for (const RowSet& part : SplitRows(state_.logged.fragments(), logged)) {
    parts.push_back(part.Shifted(log.begin));
  }
  return parts;
}

std::unique_ptr<PartReader> ColumnReads::Scan(const RowSet& part,
                                              const ScanRequest& request) const {
  if (part.empty() || part.ranges().front().begin >= portions_.row_limit()) {
    return std::make_unique<LoggedPartReader>(state_, part, request);
  }
  return portions_.Scan(part, request);
}

arrow::Result<FetchedRows> ColumnReads::Fetch(std::span<const RowId> rows,
                                              std::span<const int> columns,
                                              const ReadContext* context) const {
  const RowId first_logged = portions_.row_limit();
  const size_t stored = std::ranges::lower_bound(rows, first_logged) - rows.begin();
  ARROW_ASSIGN_OR_RAISE(FetchedRows fetched, portions_.Fetch(rows.first(stored), columns, context));
  int32_t last = -1;
  for (const RowId row : rows.subspan(stored)) {
    RowRef at = state_.logged.fragments().Locate(row - first_logged);
    if (std::exchange(last, at.ordinal) != at.ordinal) ++fetched.fragments_read;
    at.ordinal += static_cast<int32_t>(fetched.decoded.size());
    fetched.rows.push_back(at);
  }
  return fetched;
}

}  // namespace hayfork
