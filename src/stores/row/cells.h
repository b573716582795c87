// One value of any stored type as bytes. docs/row-format.md describes them.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/type_fwd.h>

#include "core/predicate/column_view.h"

namespace hayfork::rowstore {

/// Nothing for NULL.
using Cell = std::optional<std::string_view>;

/// With its size before it.
void AppendCell(Cell cell, std::string* out);

/// Takes one off the front. False if there is none.
inline bool TakeCell(std::string_view& rest, Cell* cell) {
  uint64_t head = 0;
  for (int shift = 0;; shift += 7) {
    if (rest.empty() || shift > 56) return false;
    const auto byte = static_cast<uint8_t>(rest.front());
    rest.remove_prefix(1);
    head |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) break;
  }
  if (head > rest.size() + 1) return false;
  *cell = head == 0 ? Cell() : rest.substr(0, head - 1);
  if (head > 0) rest.remove_prefix(head - 1);
  return true;
}

struct CellShape {
  enum Kind : uint8_t { kBool, kFixed, kBytes, kList, kFixedList, kStruct, kUnion };

  explicit CellShape(const arrow::DataType& stored);

  bool is_flat() const { return kind <= kBytes; }

  Kind kind = kFixed;
  /// The bytes of a kBool or a kFixed, or the elements of a kFixedList.
  int64_t size = 0;
};

/// From an array of a type that StoresInPlace allows, which must outlive this.
class CellWriter {
 public:
  CellWriter(const arrow::ArrayData& data, const arrow::DataType& stored);

  void Append(int64_t row, std::string* out) const;

 private:
  ColumnView view_;
  CellShape shape_;
  std::vector<CellWriter> children_;
};

/// To an array of a stored type, of under 2 GiB.
class ColumnBuilder {
 public:
  explicit ColumnBuilder(std::shared_ptr<arrow::DataType> stored);

  /// False if the cell is not of the type, after which the builder is of no use.
  bool Append(Cell cell);

  /// Starts anew, too.
  std::shared_ptr<arrow::ArrayData> Finish();

 private:
  bool AppendChildren(Cell cell);
  void AppendOffset(int64_t offset);

  std::shared_ptr<arrow::DataType> type_;
  CellShape shape_;
  int64_t length_ = 0;
  int64_t nulls_ = 0;
  std::string validity_;
  /// Values, bits, offsets or a union's tags.
  std::string values_;
  std::string bytes_;
  std::vector<ColumnBuilder> children_;
};

}  // namespace hayfork::rowstore
