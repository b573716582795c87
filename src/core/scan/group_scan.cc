#include "core/scan/group_scan.h"

#include <algorithm>
#include <bit>
#include <utility>

#include <arrow/api.h>
#include <arrow/util/byte_size.h>

#include "core/scan/matching_rows.h"
#include "core/table/gather.h"

namespace hayfork {
namespace {

/// With fewer rows, the columns that a filter might spare cost less than a second read.
constexpr int64_t kLeastRowsToFilter = 256;
constexpr int64_t kLeastRemoteRowsToFilter = 32768;
/// Filtering first is given up once more than one row in this many has passed.
constexpr int64_t kLeastFilterGain = 8;
/// It is also given up once the values that have passed take this much memory.
constexpr int64_t kMostPassedBytes = 32 << 20;

}  // namespace

/// After filtering first has not paid, it is tried on ever fewer row groups.
bool GroupScan::ShouldFilterFirst(int64_t rows) const {
  const std::vector<int>& tested = request_.filter.columns();
  if (tested.empty() || request_.columns.empty() ||
      rows < (group_.options.remote ? kLeastRemoteRowsToFilter : kLeastRowsToFilter)) {
    return false;
  }
  int64_t tested_bytes = 0;
  int64_t other_bytes = 0;
  for (const int column : tested) tested_bytes += group_.BytesOf(column);
  for (const int column : other_columns_) other_bytes += group_.BytesOf(column);
  if (tested_bytes == 0 || other_bytes <= tested_bytes / 4) return false;
  const auto wasted = static_cast<uint64_t>(request_.wasted_filters.load());
  if (wasted == 0 || std::has_single_bit(wasted)) return true;
  ++request_.wasted_filters;
  return false;
}

arrow::Result<std::optional<RowSet>> GroupScan::FilterFirst(const RowSet& rows) {
  const std::vector<int>& tested = request_.filter.columns();
  RowSet passed;
  arrow::RecordBatchVector values;
  int64_t seen_count = 0;
  int64_t passed_count = 0;
  int64_t passed_bytes = 0;
  for (GroupReader reader(group_, rows, tested, &request_.filter); !reader.done();) {
    ARROW_ASSIGN_OR_RAISE(const GroupBatch batch, reader.Next());
    const Fragment fragment(batch.values);
    const std::vector<int32_t> kept = MatchingRows(request_.filter, fragment, tested);
    seen_count += fragment.num_rows();
    passed_count += std::ssize(kept);
    if (passed_count > seen_count / kLeastFilterGain || passed_bytes > kMostPassedBytes) {
      ++request_.wasted_filters;
      return std::nullopt;
    }
    if (kept.empty()) continue;
    passed.AddShifted(batch.rows.At(kept), 0);
    std::vector<RowRef> places(kept.size());
    for (size_t i = 0; i < kept.size(); ++i) places[i] = {&fragment, kept[i]};
    arrow::FieldVector fields = batch.values->schema()->fields();
    for (size_t i = 0; i < fields.size(); ++i) {
      // A decimal keeps the width in which it was read.
      if (!arrow::is_decimal(fields[i]->type()->id())) fields[i] = group_.fields[tested[i]];
    }
    size_t counted = values.size();
    ARROW_RETURN_NOT_OK(GatherBatches(places, {}, arrow::schema(std::move(fields)), &values));
    while (counted < values.size())
      passed_bytes += arrow::util::TotalBufferSize(*values[counted++]);
  }
  request_.wasted_filters = 0;
  passed_values_.assign(values.begin(), values.end());
  return passed;
}

arrow::Status GroupScan::Start(const RowSet& rows) {
  for (const int column : request_.columns) {
    if (!std::ranges::binary_search(request_.filter.columns(), column)) {
      other_columns_.push_back(column);
    }
  }
  std::optional<RowSet> passed;
  if (ShouldFilterFirst(rows.CountRows())) {
    ARROW_ASSIGN_OR_RAISE(passed, FilterFirst(rows));
  }
  if (passed) {
    passed_rows_ = RowTaker(*passed);
    reader_.emplace(group_, *std::move(passed), other_columns_);
  } else {
    reader_.emplace(group_, rows, request_.columns, &request_.filter);
  }
  return arrow::Status::OK();
}

arrow::Result<GroupBatch> GroupScan::Next() {
  if (passed_rows_.left() == 0) return reader_->Next();
  if (!other_values_ || other_values_->num_rows() == 0) {
    ARROW_ASSIGN_OR_RAISE(GroupBatch batch, reader_->Next());
    other_values_ = std::move(batch.values);
  }
  std::shared_ptr<arrow::RecordBatch>& tested_values = passed_values_.front();
  const int64_t count = std::min(tested_values->num_rows(), other_values_->num_rows());
  const std::vector<int>& tested = request_.filter.columns();
  arrow::FieldVector fields;
  arrow::ArrayVector arrays;
  int next_other = 0;
  for (const int column : request_.columns) {
    const auto found = std::ranges::find(tested, column);
    const bool is_tested = found != tested.end();
    const arrow::RecordBatch& source = is_tested ? *tested_values : *other_values_;
    const int place = is_tested ? static_cast<int>(found - tested.begin()) : next_other++;
    fields.push_back(source.schema()->field(place));
    arrays.push_back(source.column(place)->Slice(0, count));
  }
  other_values_ = other_values_->Slice(count);
  tested_values = tested_values->Slice(count);
  if (tested_values->num_rows() == 0) passed_values_.pop_front();
  return GroupBatch{
      passed_rows_.Take(count),
      arrow::RecordBatch::Make(arrow::schema(std::move(fields)), count, std::move(arrays))};
}

}  // namespace hayfork
