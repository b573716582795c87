#include "stores/memory/memory_scan.h"

#include <algorithm>

#include "core/table/gather.h"

namespace hayfork {
namespace {

constexpr int64_t kPartRows = 8192;
/// Handing on a batch costs as much as copying about this many rows.
constexpr int64_t kShortestSlice = 512;

/// Cuts the ranges of `rows` at the ends of fragments, and calls `visit(first row, range)` for
/// each.
template <typename Visit>
arrow::Status ForEachRange(RowsInMemory source, const RowSet& rows, Visit visit) {
  for (RowRange range : rows.ranges()) {
    while (range.size() > 0) {
      const RowRef at = source.fragments.Locate(range.begin - source.first_row);
      const RowId end =
          std::min(range.end, source.first_row + source.fragments.rows(at.ordinal).end);
      ARROW_RETURN_NOT_OK(visit(at, RowRange{range.begin, end}));
      range.begin = end;
    }
  }
  return arrow::Status::OK();
}

std::shared_ptr<arrow::RecordBatch> Slice(RowRef first, int64_t length,
                                          std::span<const int> columns) {
  const arrow::RecordBatch& batch = *first.fragment->batch();
  arrow::FieldVector fields;
  arrow::ArrayDataVector arrays;
  for (int column : columns) {
    const std::shared_ptr<arrow::ArrayData>& data = batch.column_data()[column];
    fields.push_back(batch.schema()->field(column));
    arrays.push_back(length == data->length ? data : data->Slice(first.offset, length));
  }
  return arrow::RecordBatch::Make(arrow::schema(std::move(fields)), length, std::move(arrays));
}

/// A part is small and needs no decoding, so it comes in one step.
class MemoryPartReader final : public PartReader {
 public:
  MemoryPartReader(RowsInMemory source, const arrow::Schema& schema, const RowSet& part,
                   std::span<const int> columns)
      : source_(source), schema_(schema), part_(part), columns_(columns) {}

  arrow::Result<std::optional<ScannedRows>> Next() override {
    if (std::exchange(done_, true)) return std::nullopt;
    ScannedRows scanned;
    for (RowRange range : part_.ranges()) source_.dead.AddLive(range, &scanned.rows);
    scanned.rows_read = scanned.rows.CountRows();

    std::vector<RowRef> scattered;
    const auto flush = [&]() -> arrow::Status {
      if (scattered.empty()) return arrow::Status::OK();
      arrow::FieldVector fields;
      for (int column : columns_) fields.push_back(schema_.field(column));
      return GatherBatches(std::exchange(scattered, {}), columns_, arrow::schema(std::move(fields)),
                           &scanned.batches);
    };
    int32_t last = -1;
    ARROW_RETURN_NOT_OK(ForEachRange(source_, scanned.rows, [&](RowRef at, RowRange range) {
      if (std::exchange(last, at.ordinal) != at.ordinal) ++scanned.fragments_read;
      if (range.size() < kShortestSlice) {
        for (int64_t i = 0; i < range.size(); ++i, ++at.offset) scattered.push_back(at);
        return arrow::Status::OK();
      }
      ARROW_RETURN_NOT_OK(flush());
      scanned.batches.push_back(Slice(at, range.size(), columns_));
      return arrow::Status::OK();
    }));
    ARROW_RETURN_NOT_OK(flush());
    return scanned;
  }

 private:
  const RowsInMemory source_;
  const arrow::Schema& schema_;
  const RowSet& part_;
  std::span<const int> columns_;
  bool done_ = false;
};

}  // namespace

std::vector<RowSet> SplitRows(RowsInMemory source, const RowSet& rows) {
  std::vector<RowSet> parts;
  int64_t part_rows = kPartRows;
  int32_t last = -1;
  std::ignore = ForEachRange(source, rows, [&](RowRef at, RowRange range) {
    if (part_rows >= kPartRows && at.ordinal != last) {
      parts.emplace_back();
      part_rows = 0;
    }
    parts.back().Add(range);
    part_rows += range.size();
    last = at.ordinal;
    return arrow::Status::OK();
  });
  return parts;
}

std::unique_ptr<PartReader> ScanRows(RowsInMemory source, const arrow::Schema& schema,
                                     const RowSet& part, std::span<const int> columns) {
  return std::make_unique<MemoryPartReader>(source, schema, part, columns);
}

void FetchRows(RowsInMemory source, std::span<const RowId> rows, FetchedRows* fetched) {
  fetched->rows.reserve(fetched->rows.size() + rows.size());
  int32_t last = -1;
  for (const RowId row : rows) {
    RowRef& at = fetched->rows.emplace_back(source.fragments.Locate(row - source.first_row));
    if (std::exchange(last, at.ordinal) != at.ordinal) ++fetched->fragments_read;
    at.ordinal += static_cast<int32_t>(fetched->decoded.size());
  }
}

}  // namespace hayfork
