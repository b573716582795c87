#include "table/files/group_reader.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include <arrow/api.h>
#include <arrow/compute/api_vector.h>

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

GroupReader::GroupReader(OpenGroup& group, RowSet rows, std::span<const int> columns,
                         const RowMatcher* filter)
    : group_(group), rows_(std::move(rows)), columns_(columns), filter_(filter) {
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

arrow::Result<GroupBatch> GroupReader::Convert(RowSet rows,
                                               const arrow::ArrayVector& arrays) const {
  arrow::FieldVector fields;
  arrow::ArrayVector converted;
  for (size_t i = 0; i < columns_.size(); ++i) {
    const std::shared_ptr<arrow::Field>& field = group_.columns.fields()[columns_[i]];
    auto array = WidenArray(arrays[i], field->type());
    if (!array.ok()) {
      return At(fmt::format("cannot read \"{}\": column \"{}\"",
                            group_.layout.files()[group_.group.file].path, field->name()),
                array.status());
    }
    converted.push_back(*std::move(array));
    const std::shared_ptr<arrow::DataType>& type = converted.back()->type();
    fields.push_back(type == field->type() ? field : field->WithType(type));
  }
  const int64_t count = rows.CountRows();
  return GroupBatch{std::move(rows), arrow::RecordBatch::Make(arrow::schema(std::move(fields)),
                                                              count, std::move(converted))};
}

std::vector<int32_t> GroupReader::RowsThatMayMatch(const arrow::ArrayVector& arrays) const {
  arrow::ArrayVector viewed;
  std::map<int, ColumnView> lower;
  std::map<int, ColumnView> upper;
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (!std::ranges::binary_search(filter_->columns(), columns_[i])) continue;
    const std::shared_ptr<arrow::DataType>& type = group_.columns.fields()[columns_[i]]->type();
    if (const auto exact = WidenArray(arrays[i], type); exact.ok()) {
      lower.try_emplace(columns_[i], *viewed.emplace_back(*exact)->data());
    } else if (const std::optional<ValueBounds> bounds = BoundValues(arrays[i], type)) {
      lower.try_emplace(columns_[i], *viewed.emplace_back(bounds->lower)->data());
      upper.try_emplace(columns_[i], *viewed.emplace_back(bounds->upper)->data());
    }
  }
  const auto views_of = [](const std::map<int, ColumnView>& views) {
    return [&views](const FieldRef& field) {
      const auto found = views.find(field.column);
      return found == views.end() ? nullptr : &found->second;
    };
  };
  std::vector<int32_t> kept(arrays[0]->length());
  std::iota(kept.begin(), kept.end(), 0);
  filter_->KeepBetween(views_of(lower), views_of(upper), &kept);
  return kept;
}

arrow::Result<GroupBatch> GroupReader::ConvertMatching(const RowSet& rows,
                                                       arrow::ArrayVector arrays) const {
  const std::vector<int32_t> kept = RowsThatMayMatch(arrays);
  const arrow::Int32Array places(std::ssize(kept), arrow::Buffer::Wrap(kept));
  for (std::shared_ptr<arrow::Array>& array : arrays) {
    ARROW_ASSIGN_OR_RAISE(array, arrow::compute::Take(*array, places));
  }
  RowSet kept_rows;
  auto range = rows.ranges().begin();
  int64_t before_range = 0;
  for (const int32_t place : kept) {
    while (place >= before_range + range->size()) before_range += (range++)->size();
    const RowId row = range->begin + place - before_range;
    kept_rows.Add({row, row + 1});
  }
  return Convert(std::move(kept_rows), arrays);
}

arrow::Result<GroupBatch> GroupReader::Next() {
  ARROW_RETURN_NOT_OK(group_.context.CheckCancelled());
  for (const int column : columns_) ARROW_RETURN_NOT_OK(group_.columns.read_fault(column));
  ARROW_ASSIGN_OR_RAISE(const RowGroupReader::Batch decoded,
                        group_.layout.Watch(group_.group.file, Decode()));
  const RowSet rows = rows_.Take(decoded.rows);
  arrow::ArrayVector arrays;
  auto next_decoded = decoded.columns.begin();
  for (const int column : columns_) {
    if (column == group_.columns.row_number_column()) {
      ARROW_ASSIGN_OR_RAISE(arrays.emplace_back(), NumberRows(rows));
    } else if (group_.PlaceOf(column) == FileColumns::kAbsent) {
      ARROW_ASSIGN_OR_RAISE(arrays.emplace_back(), Repeat(column, decoded.rows));
    } else {
      arrays.push_back(*next_decoded++);
    }
  }
  arrow::Result<GroupBatch> batch = Convert(rows, arrays);
  // An index would have skipped the rows that the filter rejects, so they must not fail a scan.
  if (batch.status().IsInvalid() && filter_ != nullptr)
    return ConvertMatching(rows, std::move(arrays));
  return batch;
}

}  // namespace hayfork
