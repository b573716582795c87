#include "table/files/group_reader.h"

#include <algorithm>
#include <utility>

#include <arrow/api.h>

#include "table/files/widen.h"
#include "table/scan.h"

namespace hayfork {
namespace {

/// Up to this many rows are read at once, and through the cache.
constexpr int64_t kMostCachedRows = 4096;
/// Filtering is given up once more than one row in this many has passed.
constexpr int64_t kLeastFilterGain = 8;

}  // namespace

int OpenGroup::PlaceOf(int column) const {
  const std::shared_ptr<arrow::Array>& in_paths = columns.path_values(column);
  if (in_paths && in_paths->IsValid(static_cast<int64_t>(group.file))) return FileColumns::kAbsent;
  return columns.PlaceIn(layout.schema_of(group.file), column);
}

int64_t OpenGroup::BytesOf(int column) const {
  const int place = PlaceOf(column);
  return place == FileColumns::kAbsent ? 0 : ColumnBytes(schema(), mapped->map, place);
}

GroupReader::GroupReader(OpenGroup& group, RowSet rows, std::span<const int> columns)
    : group_(group), rows_(std::move(rows)), columns_(columns), rows_left_(rows_.CountRows()) {
  for (int column : columns) {
    if (const int place = group.PlaceOf(column); place != FileColumns::kAbsent) {
      places_.push_back(place);
    }
  }
}

arrow::Result<RowGroupReader::Batch> GroupReader::Decode() {
  if (places_.empty())
    return RowGroupReader::Batch{std::min(rows_left_, group_.options.batch_rows)};
  const auto& [map, version] = *group_.mapped;
  if (!group_.file) {
    ARROW_ASSIGN_OR_RAISE(group_.file,
                          group_.layout.Open(group_.group.file, version, group_.context));
  }
  RowGroupReader::Batch batch;
  if (!stream_ && rows_left_ <= kMostCachedRows) {
    auto arrays = ReadRows(*group_.file, group_.schema(), map, rows_, places_, group_.options,
                           group_.context);
    if (!arrays.status().IsCapacityError()) {
      ARROW_ASSIGN_OR_RAISE(batch.columns, std::move(arrays));
      batch.rows = rows_left_;
    }
  }
  if (batch.rows == 0) {
    if (!stream_) {
      stream_ = std::make_unique<RowGroupReader>(*group_.file, group_.schema(), map, rows_, places_,
                                                 group_.options, group_.context);
    }
    ARROW_ASSIGN_OR_RAISE(batch, stream_->Next());
  }
  // A map with pages has their checksums.
  if (batch.rows == rows_left_ && group_.options.remote && !map.has_pages()) {
    ARROW_RETURN_NOT_OK(group_.file->CheckUnchanged(group_.context.counters));
  }
  return batch;
}

arrow::Result<std::shared_ptr<arrow::Array>> GroupReader::Repeat(int column, int64_t count) const {
  const std::shared_ptr<arrow::Array>& in_paths = group_.columns.path_values(column);
  if (!in_paths) return arrow::MakeArrayOfNull(group_.columns.fields()[column]->type(), count);
  ARROW_ASSIGN_OR_RAISE(const auto value,
                        in_paths->GetScalar(static_cast<int64_t>(group_.group.file)));
  return arrow::MakeArrayFromScalar(*value, count);
}

RowSet GroupReader::TakeRows(int64_t count) {
  RowSet taken;
  rows_left_ -= count;
  while (count > 0) {
    const RowRange range = rows_.ranges()[next_range_];
    const RowId begin = std::max(range.begin, next_row_);
    next_row_ = std::min(range.end, begin + count);
    taken.Add({begin, next_row_});
    count -= next_row_ - begin;
    if (next_row_ == range.end) ++next_range_;
  }
  return taken;
}

arrow::Result<GroupReader::Batch> GroupReader::Next() {
  ARROW_RETURN_NOT_OK(group_.context.CheckCancelled());
  ARROW_ASSIGN_OR_RAISE(const RowGroupReader::Batch decoded,
                        group_.layout.Watch(group_.group.file, Decode()));
  arrow::FieldVector fields;
  arrow::ArrayVector arrays;
  auto next_decoded = decoded.columns.begin();
  for (int column : columns_) {
    const std::shared_ptr<arrow::Field>& field = group_.columns.fields()[column];
    auto array = group_.PlaceOf(column) == FileColumns::kAbsent
                     ? Repeat(column, decoded.rows)
                     : WidenArray(*next_decoded++, field->type());
    if (!array.ok()) {
      return At(fmt::format("cannot read \"{}\": column \"{}\"",
                            group_.layout.files()[group_.group.file].path, field->name()),
                array.status());
    }
    arrays.push_back(*std::move(array));
    const std::shared_ptr<arrow::DataType>& type = arrays.back()->type();
    fields.push_back(type == field->type() ? field : field->WithType(type));
  }
  return Batch{TakeRows(decoded.rows), arrow::RecordBatch::Make(arrow::schema(std::move(fields)),
                                                                decoded.rows, std::move(arrays))};
}

arrow::Result<std::optional<RowSet>> FilterGroup(OpenGroup& group, const RowSet& rows,
                                                 const RowMatcher& filter) {
  const std::vector<int>& tested = filter.columns();
  RowSet passed;
  int64_t seen_count = 0;
  int64_t passed_count = 0;
  for (GroupReader reader(group, rows, tested); !reader.done();) {
    ARROW_ASSIGN_OR_RAISE(const GroupReader::Batch batch, reader.Next());
    const Fragment values(batch.values);
    const std::vector<int32_t> kept = MatchingRows(filter, values, tested);

    auto range = batch.rows.ranges().begin();
    int64_t before_range = 0;
    for (int32_t place : kept) {
      while (place >= before_range + range->size()) before_range += (range++)->size();
      const RowId row = range->begin + place - before_range;
      passed.Add({row, row + 1});
    }
    seen_count += values.num_rows();
    passed_count += std::ssize(kept);
    if (passed_count > seen_count / kLeastFilterGain) return std::nullopt;
  }
  return passed;
}

}  // namespace hayfork
