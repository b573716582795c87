#include "stores/describe_row.h"

#include <vector>

#include <arrow/api.h>
#include <fmt/format.h>

#include "core/base/names.h"

namespace hayfork {
namespace {

constexpr size_t kLongestValue = 100;

std::string DescribeBytes(std::string_view bytes, KeyType::Family family) {
  size_t shown = std::min(bytes.size(), kLongestValue);
  const char* more = shown < bytes.size() ? "..." : "";
  if (family == KeyType::kText) {
    while (shown > 0 && shown < bytes.size() && (bytes[shown] & 0xC0) == 0x80) --shown;
    return Quote(bytes.substr(0, shown), '\'') + more;
  }
  std::string hex;
  for (size_t i = 0; i < shown; ++i) {
    if (family == KeyType::kUuid && i >= 4 && i <= 10 && i % 2 == 0) hex += '-';
    hex += fmt::format("{:02x}", static_cast<uint8_t>(bytes[i]));
  }
  return (family == KeyType::kUuid ? "'" + hex + "'" : "unhex('" + hex + "')") + more;
}

std::string DescribeValue(RowRef row, int column) {
  const ColumnView& view = row.fragment->column(column);
  if (view.IsNull(row.offset)) return "NULL";
  const std::shared_ptr<arrow::Array> array = row.fragment->batch()->column(column);
  const KeyType type = *KeyTypeOf(*array->type());
  if (type.form == KeyType::kBytes) return DescribeBytes(view.Bytes(row.offset), type.family);
  if (type.family == KeyType::kNumber && !type.is_word() && type.scale == 0) {
    UInt128 number = 0;
    std::memcpy(&number, view.Stored(row.offset), sizeof(number));
    if (type.form == KeyType::kUnsignedWide) return fmt::format("{}", number);
    return fmt::format("{}", static_cast<Int128>(number));
  }
  auto scalar = array->GetScalar(row.offset);
  if (scalar.ok() && array->type_id() == arrow::Type::DICTIONARY) {
    scalar = static_cast<const arrow::DictionaryScalar&>(**scalar).GetEncodedValue();
  }
  return scalar.ok() ? (*scalar)->ToString() : "?";
}

}  // namespace

std::string DescribeKey(RowRef row, std::span<const int> columns) {
  std::vector<std::string> names;
  std::vector<std::string> values;
  for (int column : columns) {
    names.push_back(row.fragment->batch()->column_name(column));
    values.push_back(DescribeValue(row, column));
  }
  if (columns.size() == 1) return names[0] + " = " + values[0];
  return fmt::format("({}) = ({})", fmt::join(names, ", "), fmt::join(values, ", "));
}

}  // namespace hayfork
