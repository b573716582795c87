#include "table/files/group_reader.h"

#include <algorithm>
#include <utility>

#include <arrow/api.h>

#include "table/files/widen.h"

namespace hayfork {
namespace {

/// Up to this many rows are read at once, and through the cache.
constexpr int64_t kMostCachedRows = 4096;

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
    : group_(group), rows_(std::move(rows)), columns_(columns) {
  for (int column : columns) {
    if (const int place = group.PlaceOf(column); place != FileColumns::kAbsent) {
      places_.push_back(place);
    }
  }
}

arrow::Result<RowGroupReader::Batch> GroupReader::Decode() {
  if (places_.empty())
    return RowGroupReader::Batch{std::min(rows_.left(), group_.options.batch_rows)};
  const auto& [map, version] = *group_.mapped;
  if (!group_.file) {
    ARROW_ASSIGN_OR_RAISE(group_.file,
                          group_.layout.Open(group_.group.file, version, group_.context));
  }
  RowGroupReader::Batch batch;
  if (!stream_ && rows_.left() <= kMostCachedRows) {
    auto arrays = ReadRows(*group_.file, group_.schema(), map, rows_.rows(), places_,
                           group_.options, group_.context);
    if (!arrays.status().IsCapacityError()) {
      ARROW_ASSIGN_OR_RAISE(batch.columns, std::move(arrays));
      batch.rows = rows_.left();
    }
  }
  if (batch.rows == 0) {
    if (!stream_) {
      stream_ = std::make_unique<RowGroupReader>(*group_.file, group_.schema(), map, rows_.rows(),
                                                 places_, group_.options, group_.context);
    }
    ARROW_ASSIGN_OR_RAISE(batch, stream_->Next());
  }
  // A map with pages has their checksums.
  if (batch.rows == rows_.left() && group_.options.remote && !map.has_pages()) {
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

arrow::Result<std::shared_ptr<arrow::Array>> GroupReader::NumberRows(const RowSet& rows) const {
  const RowId first = group_.group.rows.begin - group_.layout.file_rows()[group_.group.file].begin;
  arrow::Int64Builder numbers;
  ARROW_RETURN_NOT_OK(numbers.Reserve(rows.CountRows()));
  for (const RowRange& range : rows.ranges()) {
    for (RowId row = range.begin; row < range.end; ++row) numbers.UnsafeAppend(first + row);
  }
  return numbers.Finish();
}

arrow::Result<GroupBatch> GroupReader::Next() {
  ARROW_RETURN_NOT_OK(group_.context.CheckCancelled());
  ARROW_ASSIGN_OR_RAISE(const RowGroupReader::Batch decoded,
                        group_.layout.Watch(group_.group.file, Decode()));
  RowSet rows = rows_.Take(decoded.rows);
  arrow::FieldVector fields;
  arrow::ArrayVector arrays;
  auto next_decoded = decoded.columns.begin();
  for (int column : columns_) {
    const std::shared_ptr<arrow::Field>& field = group_.columns.fields()[column];
    auto array = column == group_.columns.row_number_column() ? NumberRows(rows)
                 : group_.PlaceOf(column) == FileColumns::kAbsent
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
  return GroupBatch{std::move(rows), arrow::RecordBatch::Make(arrow::schema(std::move(fields)),
                                                              decoded.rows, std::move(arrays))};
}

}  // namespace hayfork
