#include "core/scan/group_reader.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include <arrow/api.h>
#include <arrow/compute/api_vector.h>

#include "core/table/conform.h"
#include "core/table/promote.h"
#include "core/table/stored_type.h"

namespace hayfork {
namespace {

/// Up to this many rows are read at once, and through the cache.
constexpr int64_t kMostCachedRows = 4096;

bool IsShortDecimal(const arrow::DataType& type) {
  return type.id() == arrow::Type::DECIMAL32 || type.id() == arrow::Type::DECIMAL64;
}

/// Whether `type` is `stored` in fewer bytes.
bool IsShortFormOf(const arrow::DataType& type, const arrow::DataType& stored) {
  if (!IsShortDecimal(type) || stored.id() != arrow::Type::DECIMAL128) return false;
  const auto& wide = static_cast<const arrow::DecimalType&>(stored);
  return type.Equals(*arrow::smallest_decimal(wide.precision(), wide.scale()));
}

}  // namespace

int64_t OpenGroup::BytesOf(int column) const {
  const int place = file->PlaceOf(column);
  return place == DataFile::kAbsent ? 0 : ColumnBytes(*mapped->schema, mapped->map, place);
}

arrow::Result<RowSet> OpenGroup::WithoutDeleted(const RowSet& rows) const {
  ARROW_ASSIGN_OR_RAISE(const RowSet live, file->WithoutDeleted(rows.Shifted(first_row), context));
  return live.Shifted(-first_row);
}

GroupReader::GroupReader(OpenGroup& group, RowSet rows, std::span<const int> columns,
                         const RowMatcher* filter)
    : group_(group), rows_(std::move(rows)), columns_(columns), filter_(filter) {
  for (int column : columns) {
    if (const int place = group.file->PlaceOf(column); place != DataFile::kAbsent) {
      places_.push_back(place);
    }
  }
}

arrow::Result<RowGroupReader::Batch> GroupReader::Decode() {
  if (places_.empty())
    return RowGroupReader::Batch{std::min(rows_.left(), group_.options.batch_rows)};
  const auto& [schema, map, version] = *group_.mapped;
  if (!group_.input) {
    ARROW_ASSIGN_OR_RAISE(group_.input, group_.file->Open(version, group_.context));
  }
  RowGroupReader::Batch batch;
  if (!stream_ && rows_.left() <= kMostCachedRows) {
    auto arrays = ReadRows(*group_.input, *schema, map, rows_.rows(), places_, group_.options,
                           group_.context);
    if (!arrays.status().IsCapacityError()) {
      ARROW_ASSIGN_OR_RAISE(batch.columns, std::move(arrays));
      batch.rows = rows_.left();
    }
  }
  if (batch.rows == 0) {
    if (!stream_) {
      stream_ = std::make_unique<RowGroupReader>(*group_.input, *schema, map, rows_.rows(), places_,
                                                 group_.options, group_.context);
    }
    ARROW_ASSIGN_OR_RAISE(batch, stream_->Next());
  }
  // A map that has pages has their checksums too, which would have shown a changed file.
  if (batch.rows == rows_.left() && group_.options.remote && !map.has_pages()) {
    ARROW_RETURN_NOT_OK(group_.input->CheckUnchanged(group_.context.counters));
  }
  return batch;
}

arrow::Result<GroupBatch> GroupReader::Convert(RowSet rows,
                                               const arrow::ArrayVector& arrays) const {
  arrow::FieldVector fields;
  arrow::ArrayVector converted;
  for (size_t i = 0; i < columns_.size(); ++i) {
    const std::shared_ptr<arrow::Field>& field = group_.fields[columns_[i]];
    if (group_.options.short_decimals && IsShortFormOf(*arrays[i]->type(), *field->type())) {
      converted.push_back(arrays[i]);
    } else {
      ARROW_ASSIGN_OR_RAISE(converted.emplace_back(), group_.file->Convert(columns_[i], arrays[i]));
    }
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
    const std::shared_ptr<arrow::DataType>& type = group_.fields[columns_[i]]->type();
    if (IsShortFormOf(*arrays[i]->type(), *type)) {
      lower.try_emplace(columns_[i], *arrays[i]->data());
    } else if (const auto exact = group_.file->Convert(columns_[i], arrays[i]); exact.ok()) {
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

arrow::Result<GroupBatch> GroupReader::Next() {
  ARROW_RETURN_NOT_OK(group_.context.CheckCancelled());
  const DataFile& file = *group_.file;
  for (const int column : columns_) ARROW_RETURN_NOT_OK(file.CheckReadable(column));
  const arrow::Result<RowGroupReader::Batch> decoded = Decode();
  if (!decoded.ok()) return file.OnReadError(decoded.status());
  const RowSet rows = rows_.Take(decoded->rows);
  arrow::ArrayVector arrays;
  auto next_decoded = decoded->columns.begin();
  for (const int column : columns_) {
    if (file.PlaceOf(column) != DataFile::kAbsent) {
      std::shared_ptr<arrow::Array>& array = arrays.emplace_back(*next_decoded++);
      if (group_.options.short_decimals && IsShortDecimal(*array->type()) &&
          !IsShortFormOf(*array->type(), *group_.fields[column]->type())) {
        ARROW_ASSIGN_OR_RAISE(const auto wide, StoredType(array->type()));
        ARROW_ASSIGN_OR_RAISE(array, Conform(array, wide));
      }
    } else {
      ARROW_ASSIGN_OR_RAISE(arrays.emplace_back(),
                            file.Fill(column, rows.Shifted(group_.first_row)));
    }
  }
  arrow::Result<GroupBatch> batch = Convert(rows, arrays);
  if (!batch.status().IsInvalid() || filter_ == nullptr) return batch;
  // An index would have skipped the rows that the filter rejects, so they must not fail a scan.
  const std::vector<int32_t> kept = RowsThatMayMatch(arrays);
  const arrow::Int32Array positions(std::ssize(kept), arrow::Buffer::Wrap(kept));
  for (std::shared_ptr<arrow::Array>& array : arrays) {
    ARROW_ASSIGN_OR_RAISE(array, arrow::compute::Take(*array, positions));
  }
  return Convert(rows.At(kept), arrays);
}

}  // namespace hayfork
