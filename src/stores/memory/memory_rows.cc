#include "stores/memory/memory_rows.h"

#include <algorithm>
#include <vector>

#include <arrow/api.h>
#include <arrow/util/byte_size.h>

#include "core/base/parallel.h"
#include "core/table/gather.h"

namespace hayfork {
namespace {

constexpr int64_t kMergeWidth = 8;
constexpr int64_t kNegligibleBytes = int64_t{16} << 20;

arrow::Status Copy(const FragmentList& fragments, std::span<const RowRange> ranges,
                   const TableDefinition& table, arrow::RecordBatchVector* out) {
  std::vector<RowRef> rows;
  for (RowRange range : ranges) LocateRange(fragments, range, &rows);
  return GatherBatches(rows, {}, table.schema, out);
}

}  // namespace

arrow::Result<FragmentList> CutIntoFragments(const arrow::RecordBatchVector& batches,
                                             const TableDefinition& table) {
  const int64_t fragment_rows = table.fragment_rows;
  FragmentList fragments;
  for (const auto& given : batches) {
    std::shared_ptr<arrow::RecordBatch> batch = given;
    if (batch->schema() != table.schema) {
      ARROW_ASSIGN_OR_RAISE(batch, given->RenameColumns(table.schema->field_names()));
    }
    for (int64_t offset = 0; offset < batch->num_rows(); offset += fragment_rows) {
      const bool whole = batch->num_rows() <= fragment_rows;
      ARROW_RETURN_NOT_OK(fragments.Append(whole ? batch : batch->Slice(offset, fragment_rows)));
    }
  }
  return fragments;
}

size_t MemoryRows::MergeStart(int64_t fragment_rows) const {
  // A fragment joins only if that at least doubles it, so a row is copied a few times at most.
  size_t start = fragments_.size() - 1;
  int64_t rows = fragments_.rows(start).size();
  for (; start > 0; --start) {
    const int64_t before = fragments_.rows(start - 1).size();
    if (before > rows || before + rows > fragment_rows) break;
    rows += before;
  }
  const auto count = static_cast<int64_t>(fragments_.size() - start);
  const bool worth_it = count >= kMergeWidth || (count > 1 && 2 * rows > fragment_rows);
  return worth_it ? start : fragments_.size();
}

arrow::Result<size_t> MemoryRows::Append(const FragmentList& added, int64_t bytes, bool merge,
                                         const TableDefinition& table) {
  size_t unchanged = fragments_.size();
  for (size_t i = 0; i < added.size(); ++i) {
    ARROW_RETURN_NOT_OK(fragments_.Append(added.Share(i)));
    const size_t start = merge ? MergeStart(table.fragment_rows) : fragments_.size();
    if (start == fragments_.size()) continue;
    const RowRange tail{fragments_.rows(start).begin, fragments_.num_rows()};
    arrow::RecordBatchVector merged;
    ARROW_RETURN_NOT_OK(Copy(fragments_, {&tail, 1}, table, &merged));
    fragments_.Truncate(start);
    for (auto& batch : merged) ARROW_RETURN_NOT_OK(fragments_.Append(std::move(batch)));
    unchanged = std::min(unchanged, start);
  }
  bytes_ += bytes;
  if (dead_.count() == 0) clean_bytes_ = bytes_;
  return unchanged;
}

arrow::Result<MemoryRows> MemoryRows::Reshape(const TableDefinition& from,
                                              const TableDefinition& to) const {
  MemoryRows reshaped = *this;
  reshaped.fragments_ = {};
  // An added column's value, as often as the longest fragment so far needs it.
  arrow::ArrayVector fillings(to.origins.size());
  for (size_t i = 0; i < fragments_.size(); ++i) {
    const arrow::RecordBatch& batch = *fragments_[i].batch();
    arrow::FieldVector fields = to.schema->fields();
    arrow::ArrayVector columns;
    for (const ColumnOrigin& origin : to.origins) {
      std::shared_ptr<arrow::Field>& field = fields[columns.size()];
      const auto old = std::ranges::find(from.origins, origin.id, &ColumnOrigin::id);
      if (old != from.origins.end()) {
        columns.push_back(batch.column(static_cast<int>(old - from.origins.begin())));
        field = field->WithType(columns.back()->type());
        continue;
      }
      std::shared_ptr<arrow::Array>& filling = fillings[columns.size()];
      if (!filling || filling->length() < batch.num_rows()) {
        ARROW_ASSIGN_OR_RAISE(filling, RepeatValue(origin.earlier_value, field, batch.num_rows()));
      }
      columns.push_back(filling->Slice(0, batch.num_rows()));
    }
    ARROW_RETURN_NOT_OK(reshaped.fragments_.Append(arrow::RecordBatch::Make(
        arrow::schema(std::move(fields)), batch.num_rows(), std::move(columns))));
  }
  return reshaped;
}

bool MemoryRows::NeedsCompaction() const {
  // The second test catches a few huge rows that are written again and again among many small ones.
  return 4 * dead_.count() > fragments_.num_rows() || bytes_ > 2 * clean_bytes_ + kNegligibleBytes;
}

arrow::Result<MemoryRows> MemoryRows::Compact(const TableDefinition& table) const {
  RowSet live;
  dead_.AddLive({0, fragments_.num_rows()}, &live);
  std::vector<RowSet> parts;
  for (RowTaker taker(std::move(live)); taker.left() > 0;) {
    parts.push_back(taker.Take(std::min(table.fragment_rows, taker.left())));
  }
  std::vector<arrow::RecordBatchVector> copies(parts.size());
  ARROW_RETURN_NOT_OK(ParallelFor(std::ssize(parts), ThreadsFor(live_rows()), [&](int64_t i) {
    return Copy(fragments_, parts[i].ranges(), table, &copies[i]);
  }));
  MemoryRows compacted;
  for (const arrow::RecordBatchVector& batches : copies) {
    for (const auto& batch : batches) {
      compacted.bytes_ += arrow::util::TotalBufferSize(*batch);
      ARROW_RETURN_NOT_OK(compacted.fragments_.Append(batch));
    }
  }
  compacted.clean_bytes_ = compacted.bytes_;
  return compacted;
}

}  // namespace hayfork
