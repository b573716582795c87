#include "stores/row/cells.h"

#include <utility>

#include <arrow/buffer.h>
#include <arrow/type.h>

#include "core/base/bytes.h"

namespace hayfork::rowstore {
namespace {

void AppendBit(int64_t place, bool bit, std::string* bits) {
  if (place % 8 == 0) bits->push_back('\0');
  if (bit) bits->back() = static_cast<char>(bits->back() | 1 << (place % 8));
}

}  // namespace

void AppendCell(Cell cell, std::string* out) {
  PutVarint(cell ? cell->size() + 1 : 0, out);
  if (cell) out->append(*cell);
}

CellShape::CellShape(const arrow::DataType& stored) {
  using arrow::Type;
  // clang-format off
  switch (stored.storage_id()) {
    case Type::BOOL: kind = kBool; size = 1; break;
    case Type::STRING: case Type::BINARY: kind = kBytes; break;
    case Type::LIST: case Type::MAP: kind = kList; break;
    case Type::STRUCT: kind = kStruct; break;
    case Type::SPARSE_UNION: kind = kUnion; break;
    case Type::FIXED_SIZE_LIST:
      kind = kFixedList;
      size = static_cast<const arrow::FixedSizeListType&>(stored).list_size();
      break;
    default: size = stored.byte_width();
  }
  // clang-format on
}

CellWriter::CellWriter(const arrow::ArrayData& data, const arrow::DataType& stored)
    : view_(data), shape_(stored) {
  for (int i = 0; i < stored.num_fields(); ++i) {
    children_.emplace_back(*data.child_data[i], *stored.field(i)->type());
  }
}

void CellWriter::Append(int64_t row, std::string* out) const {
  if (shape_.kind != CellShape::kUnion && view_.IsNull(row)) return AppendCell({}, out);
  const arrow::ArrayData& data = view_.data();
  const int64_t at = data.offset + row;
  std::string inner;
  const auto add_elements = [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) children_[0].Append(i, &inner);
  };
  switch (shape_.kind) {
    case CellShape::kBytes:
      return AppendCell(view_.Bytes(row), out);
    case CellShape::kFixed:
      return AppendCell(
          std::string_view(reinterpret_cast<const char*>(view_.Stored(row)), shape_.size), out);
    case CellShape::kBool:
      inner.push_back(view_.Word(row) != SignedWord(0) ? '\1' : '\0');
      break;
    case CellShape::kList:
      add_elements(data.GetValues<int32_t>(1)[row], data.GetValues<int32_t>(1)[row + 1]);
      break;
    case CellShape::kFixedList:
      add_elements(at * shape_.size, (at + 1) * shape_.size);
      break;
    case CellShape::kStruct:
      for (const CellWriter& member : children_) member.Append(at, &inner);
      break;
    case CellShape::kUnion:
      inner.push_back(data.GetValues<char>(1)[row]);
      children_[static_cast<uint8_t>(inner[0])].Append(at, &inner);
      break;
  }
  AppendCell(inner, out);
}

ColumnBuilder::ColumnBuilder(std::shared_ptr<arrow::DataType> stored)
    : type_(std::move(stored)), shape_(*type_) {
  for (const auto& field : type_->fields()) children_.emplace_back(field->type());
  if (shape_.kind == CellShape::kBytes || shape_.kind == CellShape::kList) AppendOffset(0);
}

void ColumnBuilder::AppendOffset(int64_t offset) {
  const auto narrow = static_cast<int32_t>(offset);
  values_.append(reinterpret_cast<const char*>(&narrow), sizeof(narrow));
}

bool ColumnBuilder::Append(Cell cell) {
  const int64_t row = length_++;
  AppendBit(row, cell.has_value(), &validity_);
  if (!cell && shape_.kind != CellShape::kUnion) ++nulls_;
  if (!shape_.is_flat()) return AppendChildren(cell);
  if (shape_.kind == CellShape::kBytes) {
    if (cell) bytes_.append(*cell);
    AppendOffset(std::ssize(bytes_));
    return true;
  }
  if (cell && std::ssize(*cell) != shape_.size) return false;
  if (shape_.kind == CellShape::kBool) {
    AppendBit(row, cell && cell->front() != '\0', &values_);
  } else if (cell) {
    values_.append(*cell);
  } else {
    values_.append(shape_.size, '\0');
  }
  return true;
}

bool ColumnBuilder::AppendChildren(Cell cell) {
  std::string_view rest = cell.value_or("");
  const auto append = [&](ColumnBuilder& child, bool is_present) {
    Cell inner;
    return (!is_present || TakeCell(rest, &inner)) && child.Append(inner);
  };
  bool ok = true;
  if (shape_.kind == CellShape::kList) {
    while (ok && !rest.empty()) ok = append(children_[0], true);
    AppendOffset(children_[0].length_);
  } else if (shape_.kind == CellShape::kFixedList) {
    for (int64_t i = 0; ok && i < shape_.size; ++i) ok = append(children_[0], cell.has_value());
  } else if (shape_.kind == CellShape::kStruct) {
    for (ColumnBuilder& member : children_) ok = ok && append(member, cell.has_value());
  } else {
    const size_t tag = rest.empty() ? 0 : static_cast<uint8_t>(rest.front());
    rest.remove_prefix(rest.empty() ? 0 : 1);
    values_.push_back(static_cast<char>(tag));
    ok = tag < children_.size();
    for (size_t i = 0; ok && i < children_.size(); ++i) ok = append(children_[i], cell && i == tag);
  }
  return ok && rest.empty();
}

std::shared_ptr<arrow::ArrayData> ColumnBuilder::Finish() {
  const auto take = [](std::string& bytes) {
    return arrow::Buffer::FromString(std::exchange(bytes, {}));
  };
  arrow::BufferVector buffers = {nulls_ > 0 ? take(validity_) : nullptr};
  validity_.clear();
  if (shape_.kind != CellShape::kStruct && shape_.kind != CellShape::kFixedList) {
    buffers.push_back(take(values_));
  }
  if (shape_.kind == CellShape::kBytes) buffers.push_back(take(bytes_));
  if (shape_.kind == CellShape::kBytes || shape_.kind == CellShape::kList) AppendOffset(0);
  arrow::ArrayDataVector children;
  for (ColumnBuilder& child : children_) children.push_back(child.Finish());
  return arrow::ArrayData::Make(type_, std::exchange(length_, 0), std::move(buffers),
                                std::move(children), std::exchange(nulls_, 0));
}

}  // namespace hayfork::rowstore
