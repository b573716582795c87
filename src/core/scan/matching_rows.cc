#include "core/scan/matching_rows.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <numeric>

#include <arrow/api.h>
#include <arrow/util/byte_size.h>

#include "core/base/parallel.h"
#include "core/table/gather.h"

namespace hayfork {

std::vector<int32_t> MatchingRows(const RowMatcher& filter, const Fragment& values,
                                  std::span<const int> columns) {
  std::vector<int32_t> rows(values.num_rows());
  std::iota(rows.begin(), rows.end(), 0);
  const auto view = [&](const FieldRef& field) {
    return &values.column(
        static_cast<int>(std::ranges::find(columns, field.column) - columns.begin()));
  };
  filter.Keep(view, &rows);
  return rows;
}

arrow::Status KeepMatching(const TableScan& scan, const ScannedRows& scanned,
                           arrow::RecordBatchVector* out) {
  const ScanRequest& request = scan.request();
  arrow::FieldVector fields;
  for (const int column : request.columns) {
    fields.push_back(scan.table().definition()->schema->field(column));
  }
  const auto schema = arrow::schema(std::move(fields));
  for (const auto& batch : scanned.batches) {
    const Fragment values(batch);
    std::vector<RowRef> rows;
    for (const int32_t row : MatchingRows(request.filter, values, request.columns)) {
      rows.push_back({&values, row});
    }
    ARROW_RETURN_NOT_OK(GatherBatches(rows, {}, schema, out));
  }
  return arrow::Status::OK();
}

arrow::Result<arrow::RecordBatchVector> ReadMatching(TableScan& scan, int64_t most_bytes) {
  std::mutex mutex;  // guards the next two
  std::map<size_t, arrow::RecordBatchVector> by_part;
  int64_t bytes = 0;
  const auto threads = static_cast<int>(std::min<size_t>(CoreCount(), scan.max_threads()));
  ARROW_RETURN_NOT_OK(ParallelFor(threads, threads, [&](int64_t) -> arrow::Status {
    for (TableScan::Position position;;) {
      ARROW_ASSIGN_OR_RAISE(const std::optional<ScannedRows> scanned, scan.Next(&position));
      if (!scanned) return arrow::Status::OK();
      if (scanned->batches.empty()) continue;
      arrow::RecordBatchVector kept;
      ARROW_RETURN_NOT_OK(KeepMatching(scan, *scanned, &kept));
      const std::scoped_lock lock(mutex);
      for (auto& batch : kept) {
        bytes += arrow::util::TotalBufferSize(*batch);
        by_part[position.part].push_back(std::move(batch));
      }
      if (bytes > most_bytes) return arrow::Status::CapacityError("the rows are too large");
    }
  }));
  arrow::RecordBatchVector batches;
  for (auto& [part, kept] : by_part) std::ranges::move(kept, std::back_inserter(batches));
  return batches;
}

}  // namespace hayfork
