// A cell is one value of any stored type, encoded as bytes. docs/row-format.md describes the
// encoding.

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

/// The bytes of a cell, or nothing for NULL.
using Cell = std::optional<std::string_view>;

/// Appends the cell's size, and then its bytes.
void AppendCell(Cell cell, std::string* out);

/// Takes one cell off the front of `rest`. Returns false if `rest` does not start with a whole
/// cell.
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

/// Says how the values of a stored type are laid out in a cell.
struct CellShape {
  enum Kind : uint8_t { kBool, kFixed, kBytes, kList, kFixedList, kStruct, kUnion };

  explicit CellShape(const arrow::DataType& stored);

  bool is_flat() const { return kind <= kBytes; }

  Kind kind = kFixed;
  /// The number of bytes in a kBool or a kFixed, or of elements in a kFixedList.
  int64_t size = 0;
};

/// Encodes the values of an array as cells. The array may be of any type that StoresInPlace allows,
/// and must outlive the writer.
class CellWriter {
 public:
  CellWriter(const arrow::ArrayData& data, const arrow::DataType& stored);

  void Append(int64_t row, std::string* out) const;

 private:
  ColumnView view_;
  CellShape shape_;
  std::vector<CellWriter> children_;
};

/// Decodes cells into an array of a stored type. The array must stay under 2 GiB.
class ColumnBuilder {
 public:
  explicit ColumnBuilder(std::shared_ptr<arrow::DataType> stored);

  /// Returns false if the cell is not of the builder's type. The builder is then unusable.
  bool Append(Cell cell);

  /// Returns the array, and leaves the builder empty.
  std::shared_ptr<arrow::ArrayData> Finish();

 private:
  bool AppendChildren(Cell cell);
  void AppendOffset(int64_t offset);

  std::shared_ptr<arrow::DataType> type_;
  CellShape shape_;
  int64_t length_ = 0;
  int64_t nulls_ = 0;
  std::string validity_;
  /// Holds values, bits, offsets or a union's tags, depending on the type.
  std::string values_;
  std::string bytes_;
  std::vector<ColumnBuilder> children_;
};

}  // namespace hayfork::rowstore
