#include "core/table/gather.h"

#include <cstring>

#include <arrow/api.h>

#include "core/table/conform.h"

namespace hayfork {
namespace {

using BufferPtr = std::shared_ptr<arrow::Buffer>;

/// Gathers one column of a type without children.
class FlatGather {
 public:
  FlatGather(std::span<const RowRef> rows, int column) : rows_(rows), column_(column) {}

  arrow::Result<std::shared_ptr<arrow::Array>> Run(const std::shared_ptr<arrow::DataType>& type) {
    const arrow::Type::type storage = type->storage_id();
    ARROW_RETURN_NOT_OK(FindNulls());
    if (storage == arrow::Type::BOOL) {
      ARROW_RETURN_NOT_OK(CopyBits());
    } else if (arrow::is_base_binary_like(storage)) {
      ARROW_RETURN_NOT_OK(CopyStrings());
    } else {
      ARROW_RETURN_NOT_OK(CopyFixed(type->byte_width()));
    }
    return arrow::MakeArray(arrow::ArrayData::Make(type, size(), std::move(buffers_), null_count_));
  }

 private:
  int64_t size() const { return std::ssize(rows_); }
  const ColumnView& View(int64_t i) const { return rows_[i].fragment->column(column_); }
  bool IsValid(int64_t i) const {
    return null_count_ == 0 || arrow::bit_util::GetBit(buffers_[0]->data(), i);
  }

  /// Builds the validity bitmap, and prefetches the values for the next pass.
  arrow::Status FindNulls() {
    buffers_.resize(1);
    for (int64_t i = 0; i < size(); ++i) {
      View(i).Prefetch(rows_[i].offset);
      if (!View(i).IsNull(rows_[i].offset)) continue;
      if (null_count_++ == 0) {
        ARROW_ASSIGN_OR_RAISE(buffers_[0], arrow::AllocateEmptyBitmap(size()));
        arrow::bit_util::SetBitsTo(buffers_[0]->mutable_data(), 0, size(), true);
      }
      arrow::bit_util::ClearBit(buffers_[0]->mutable_data(), i);
    }
    return arrow::Status::OK();
  }

  arrow::Status CopyBits() {
    ARROW_ASSIGN_OR_RAISE(BufferPtr bits, arrow::AllocateEmptyBitmap(size()));
    for (int64_t i = 0; i < size(); ++i) {
      if (IsValid(i) && View(i).Word(rows_[i].offset) != SignedWord(0)) {
        arrow::bit_util::SetBit(bits->mutable_data(), i);
      }
    }
    buffers_.push_back(std::move(bits));
    return arrow::Status::OK();
  }

  template <typename Width>
  void CopyValues(Width width, uint8_t* out) const {
    for (int64_t i = 0; i < size(); ++i, out += width) {
      if (IsValid(i)) {
        std::memcpy(out, View(i).Stored(rows_[i].offset), width);
      } else {
        std::memset(out, 0, width);
      }
    }
  }

  arrow::Status CopyFixed(int width) {
    ARROW_ASSIGN_OR_RAISE(BufferPtr values, arrow::AllocateBuffer(size() * width));
    if (width == 4) {
      CopyValues(std::integral_constant<int, 4>(), values->mutable_data());
    } else if (width == 8) {
      CopyValues(std::integral_constant<int, 8>(), values->mutable_data());
    } else if (width == 16) {
      CopyValues(std::integral_constant<int, 16>(), values->mutable_data());
    } else {
      CopyValues(width, values->mutable_data());
    }
    buffers_.push_back(std::move(values));
    return arrow::Status::OK();
  }

  arrow::Status CopyStrings() {
    ARROW_ASSIGN_OR_RAISE(BufferPtr offsets, arrow::AllocateBuffer((size() + 1) * sizeof(int32_t)));
    auto* ends = offsets->mutable_data_as<int32_t>();
    int64_t end = ends[0] = 0;
    for (int64_t i = 0; i < size(); ++i) {
      if (IsValid(i)) {
        const std::string_view value = View(i).Bytes(rows_[i].offset);
        PrefetchLine(value.data());
        end += std::ssize(value);
      }
      ends[i + 1] = static_cast<int32_t>(end);
    }
    if (end > INT32_MAX) return arrow::Status::CapacityError("a value is over 2 GiB long");
    ARROW_ASSIGN_OR_RAISE(BufferPtr bytes, arrow::AllocateBuffer(end));
    for (int64_t i = 0; i < size(); ++i) {
      if (ends[i + 1] == ends[i]) continue;
      const std::string_view value = View(i).Bytes(rows_[i].offset);
      std::memcpy(bytes->mutable_data() + ends[i], value.data(), value.size());
    }
    buffers_.push_back(std::move(offsets));
    buffers_.push_back(std::move(bytes));
    return arrow::Status::OK();
  }

  std::span<const RowRef> rows_;
  int column_;
  arrow::BufferVector buffers_;
  int64_t null_count_ = 0;
};

/// Every fragment holds a nested column as exactly its stored type, so runs of rows concatenate.
arrow::Result<std::shared_ptr<arrow::Array>> GatherNested(
    std::span<const RowRef> rows, int column, const std::shared_ptr<arrow::DataType>& type) {
  if (rows.empty()) return arrow::MakeEmptyArray(type);
  arrow::ArrayVector runs;
  for (size_t begin = 0, end = 1; begin < rows.size(); begin = end++) {
    while (end < rows.size() && rows[end].fragment == rows[begin].fragment &&
           rows[end].offset == rows[end - 1].offset + 1) {
      ++end;
    }
    const arrow::ArrayData& source = *rows[begin].fragment->batch()->column_data()[column];
    runs.push_back(arrow::MakeArray(source.Slice(rows[begin].offset, end - begin)));
  }
  const auto joined = arrow::Concatenate(runs);
  if (joined.status().IsInvalid()) return arrow::Status::CapacityError(joined.status().message());
  ARROW_RETURN_NOT_OK(joined.status());
  return Conform(*joined, type);
}

}  // namespace

arrow::Result<std::shared_ptr<arrow::Array>> GatherColumn(
    std::span<const RowRef> rows, int column, const std::shared_ptr<arrow::DataType>& type) {
  if (type->id() == arrow::Type::NA) return arrow::MakeArrayOfNull(type, std::ssize(rows));
  if (arrow::is_nested(type->id())) return GatherNested(rows, column, type);
  return FlatGather(rows, column).Run(type);
}

arrow::Result<std::shared_ptr<arrow::Array>> RepeatValue(const std::shared_ptr<arrow::Array>& value,
                                                         const std::shared_ptr<arrow::Field>& field,
                                                         int64_t count) {
  if (!value) return arrow::MakeArrayOfNull(field->type(), count);
  const Fragment one(arrow::RecordBatch::Make(arrow::schema({field}), 1, {value}));
  return GatherColumn(std::vector(count, RowRef{&one}), 0, field->type());
}

arrow::Status GatherBatches(std::span<const GatherSource> sources,
                            const std::shared_ptr<arrow::Schema>& schema,
                            arrow::RecordBatchVector* out) {
  const size_t rows = sources.front().rows.size();
  arrow::ArrayVector columns(sources.size());
  for (size_t i = 0; i < sources.size(); ++i) {
    arrow::Status status =
        GatherColumn(sources[i].rows, sources[i].column, schema->field(static_cast<int>(i))->type())
            .Value(&columns[i]);
    if (status.ok()) continue;
    if (!status.IsCapacityError() || rows < 2) return status;
    std::vector<GatherSource> half(sources.begin(), sources.end());
    for (GatherSource& source : half) source.rows = source.rows.first(rows / 2);
    ARROW_RETURN_NOT_OK(GatherBatches(half, schema, out));
    for (size_t j = 0; j < half.size(); ++j) half[j].rows = sources[j].rows.subspan(rows / 2);
    return GatherBatches(half, schema, out);
  }
  out->push_back(arrow::RecordBatch::Make(schema, static_cast<int64_t>(rows), std::move(columns)));
  return arrow::Status::OK();
}

arrow::Status GatherBatches(std::span<const RowRef> rows, std::span<const int> columns,
                            const std::shared_ptr<arrow::Schema>& schema,
                            arrow::RecordBatchVector* out) {
  if (schema->num_fields() == 0) {
    out->push_back(arrow::RecordBatch::Make(schema, std::ssize(rows), arrow::ArrayVector()));
    return arrow::Status::OK();
  }
  std::vector<GatherSource> sources(schema->num_fields());
  for (int i = 0; i < schema->num_fields(); ++i)
    sources[i] = {rows, columns.empty() ? i : columns[i]};
  return GatherBatches(sources, schema, out);
}

void LocateRange(const FragmentList& fragments, RowRange range, std::vector<RowRef>* rows) {
  for (RowId row = range.begin; row < range.end;) {
    RowRef at = fragments.Locate(row);
    for (const RowId end = std::min(range.end, fragments.rows(at.ordinal).end); row < end; ++row) {
      rows->push_back(at);
      ++at.offset;
    }
  }
}

}  // namespace hayfork
