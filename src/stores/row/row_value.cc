#include "stores/row/row_value.h"

#include <cstring>
#include <utility>

#include <arrow/api.h>

#include "core/base/error.h"

namespace hayfork::rowstore {
namespace {

constexpr int64_t kMostBatchRows = 8192;
constexpr size_t kMostBatchBytes = size_t{16} << 20;
constexpr size_t kSingleRowBytes = 2048;

arrow::Status MalformedRow() {
  return Invalid("a stored row is damaged: it does not fit the table's columns");
}

/// Returns an array of NULLs for each column, to stand in for those that nobody reads.
arrow::ArrayDataVector Placeholders(const arrow::Schema& schema, int64_t rows) {
  arrow::ArrayDataVector columns(schema.num_fields(),
                                 arrow::ArrayData::Make(arrow::null(), rows, {nullptr}, rows));
  return columns;
}

}  // namespace

ValueCodec::ValueCodec(const TableDefinition& table)
    : schema_(table.schema), columns_(table.next_column_id, -1) {
  for (int column = 0; column < schema_->num_fields(); ++column) {
    const ColumnOrigin& origin = table.origins[column];
    columns_[origin.id] = column;
    std::string& earlier = earlier_values_.emplace_back();
    if (origin.earlier_value) {
      CellWriter(*origin.earlier_value->data(), *schema_->field(column)->type())
          .Append(0, &earlier);
    } else {
      AppendCell({}, &earlier);
    }
  }
}

std::vector<CellWriter> ValueCodec::WritersOf(const Fragment& rows) const {
  std::vector<CellWriter> writers;
  writers.reserve(schema_->num_fields());
  for (int column = 0; column < schema_->num_fields(); ++column) {
    writers.emplace_back(rows.column(column).data(), *schema_->field(column)->type());
  }
  return writers;
}

void ValueCodec::Encode(std::span<const CellWriter> columns, int64_t row,
                        std::string* value) const {
  value->clear();
  for (const int column : columns_) {
    if (column < 0) {
      AppendCell({}, value);
    } else {
      columns[column].Append(row, value);
    }
  }
}

void ValueCodec::Join(std::span<const Cell> cells, std::string* value) const {
  value->clear();
  for (const int column : columns_) AppendCell(column < 0 ? Cell() : cells[column], value);
}

arrow::Status ValueCodec::Split(std::string_view value, std::vector<Cell>* cells) const {
  cells->resize(earlier_values_.size());
  Cell dropped;
  for (const int column : columns_) {
    if (!value.empty()) {
      if (!TakeCell(value, column < 0 ? &dropped : &(*cells)[column])) return MalformedRow();
    } else if (column >= 0) {
      std::string_view earlier = earlier_values_[column];
      TakeCell(earlier, &(*cells)[column]);
    }
  }
  return value.empty() ? arrow::Status::OK() : MalformedRow();
}

RowDecoder::RowDecoder(const ValueCodec& codec, std::span<const int> columns)
    : codec_(codec), columns_(columns.begin(), columns.end()) {
  for (const int column : columns) builders_.emplace_back(codec.schema()->field(column)->type());
}

arrow::Status RowDecoder::Append(std::string_view value) {
  ++rows_;
  if (columns_.empty()) return arrow::Status::OK();
  ARROW_RETURN_NOT_OK(codec_.Split(value, &cells_));
  for (size_t i = 0; i < columns_.size(); ++i) {
    const Cell& cell = cells_[columns_[i]];
    if (!builders_[i].Append(cell)) return MalformedRow();
    bytes_ += cell.value_or("").size();
  }
  return arrow::Status::OK();
}

bool RowDecoder::is_full() const { return rows_ >= kMostBatchRows || bytes_ >= kMostBatchBytes; }

std::shared_ptr<arrow::RecordBatch> RowDecoder::Finish() {
  arrow::FieldVector fields;
  arrow::ArrayDataVector arrays;
  for (size_t i = 0; i < columns_.size(); ++i) {
    fields.push_back(codec_.schema()->field(columns_[i]));
    arrays.push_back(builders_[i].Finish());
  }
  bytes_ = 0;
  return arrow::RecordBatch::Make(arrow::schema(std::move(fields)), std::exchange(rows_, 0),
                                  std::move(arrays));
}

arrow::Status RowDecoder::Collect(std::string_view value) {
  if (is_full()) EndFragment();
  return Append(value);
}

void RowDecoder::EndFragment() {
  arrow::ArrayDataVector arrays = Placeholders(*codec_.schema(), rows_);
  for (size_t i = 0; i < columns_.size(); ++i) arrays[columns_[i]] = builders_[i].Finish();
  const auto ordinal = static_cast<int32_t>(fetched_.decoded.size());
  const auto& fragment = fetched_.decoded.emplace_back(std::make_shared<const Fragment>(
      arrow::RecordBatch::Make(codec_.schema(), rows_, std::move(arrays))));
  for (int32_t row = 0; row < rows_; ++row) fetched_.rows.push_back({fragment.get(), row, ordinal});
  rows_ = 0;
  bytes_ = 0;
}

FetchedRows RowDecoder::TakeFetched() {
  if (rows_ > 0) EndFragment();
  return std::exchange(fetched_, {});
}

std::unique_ptr<SingleRow> SingleRow::Make(const std::shared_ptr<arrow::Schema>& schema,
                                           std::span<const int> columns) {
  auto row = std::make_unique<SingleRow>();
  for (const int column : columns) {
    const CellShape shape(*schema->field(column)->type());
    if (!shape.is_flat() || std::cmp_greater(shape.size, sizeof(Slot::value))) return nullptr;
    row->slots_.push_back({column, shape});
  }
  row->bytes_.resize(kSingleRowBytes);
  arrow::ArrayDataVector arrays = Placeholders(*schema, 1);
  for (Slot& slot : row->slots_) {
    arrow::BufferVector buffers = {arrow::Buffer::Wrap(&slot.validity, 1),
                                   arrow::Buffer::Wrap(slot.value, sizeof(slot.value))};
    if (slot.shape.kind == CellShape::kBytes) {
      buffers.push_back(std::make_shared<arrow::Buffer>(row->bytes_));
    }
    // It starts as NULL, so that its view looks at the validity each time.
    arrays[slot.column] =
        arrow::ArrayData::Make(schema->field(slot.column)->type(), 1, std::move(buffers), 1);
    slot.data = arrays[slot.column].get();
  }
  row->fragment_.emplace(arrow::RecordBatch::Make(schema, 1, std::move(arrays)));
  return row;
}

bool SingleRow::Fill(std::span<const Cell> cells) {
  size_t used = 0;
  for (Slot& slot : slots_) {
    const Cell& cell = cells[slot.column];
    slot.validity = cell ? 1 : 0;
    slot.data->null_count.store(cell ? 0 : 1, std::memory_order_relaxed);
    if (!cell) continue;
    if (slot.shape.kind != CellShape::kBytes) {
      if (std::ssize(*cell) != slot.shape.size) return false;
      std::memcpy(slot.value, cell->data(), cell->size());
      continue;
    }
    if (cell->size() > bytes_.size() - used) return false;
    const int32_t offsets[] = {static_cast<int32_t>(used),
                               static_cast<int32_t>(used + cell->size())};
    std::memcpy(slot.value, offsets, sizeof(offsets));
    used += cell->copy(bytes_.data() + used, cell->size());
  }
  return true;
}

}  // namespace hayfork::rowstore
