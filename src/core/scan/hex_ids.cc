#include "core/scan/hex_ids.h"

#include <algorithm>
#include <charconv>

#include <arrow/type.h>
#include <fmt/format.h>

#include "core/predicate/field_values.h"
#include "core/table/key_order.h"
#include "core/table/numbered_rows.h"

namespace hayfork {
namespace {

constexpr int64_t kRowsToLookAt = 64;

arrow::Result<std::shared_ptr<arrow::RecordBatch>> ReadStart(const Table& table, int column,
                                                             const ReadContext* context) {
  const RowMatcher everything(Predicate::True());
  const ScanRequest request{{column}, everything, context};
  if (const KeyOrder* order = table.key_order()) {
    return order->Seek(Predicate::True())->FirstBatch(request);
  }
  const NumberedRows& rows = *table.numbered();
  const std::vector<RowSet> parts =
      rows.Split(RowSet({0, std::min(rows.row_limit(), kRowsToLookAt)}));
  if (parts.empty()) return nullptr;
  return rows.Scan(parts.front(), request)->FirstBatch();
}

arrow::Result<bool> StartsWithValuesOfSize(const Table& table, const FieldRef& field, size_t size,
                                           const ReadContext* context) {
  ARROW_ASSIGN_OR_RAISE(const auto batch, ReadStart(table, field.column, context));
  if (!batch) return false;
  ARROW_ASSIGN_OR_RAISE(const FieldValues values,
                        ExtractField(*batch->column_data()[0], field.path));
  const ColumnView view(*values.data);
  for (int64_t i = 0; i < values.data->length; ++i) {
    if (!view.IsNull(i) && view.Bytes(i).size() == size) return true;
  }
  return false;
}

}  // namespace

bool LooksLikeHexId(std::string_view bytes) {
  const size_t size = bytes.size();
  return (size == 16 || size == 32 || size == 40 || size == 64) &&
         bytes.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
}

std::optional<std::string> Unhex(std::string_view digits) {
  if (digits.size() % 2 != 0) return std::nullopt;
  std::string bytes;
  for (size_t at = 0; at < digits.size(); at += 2) {
    uint8_t byte = 0;
    const char* pair = &digits[at];
    if (std::from_chars(pair, pair + 2, byte, 16).ptr != pair + 2) return std::nullopt;
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

std::string DescribeHexMistake(std::string_view field, std::string_view digits) {
  return fmt::format(
      "\"{}\" is binary, and is compared with {} hex digits as they are; for the {} bytes that "
      "they stand for, write unhex('{}')",
      field, digits.size(), digits.size() / 2, digits);
}

std::optional<std::string> FindHexMistake(const Table& table, const Predicate& predicate,
                                          const ReadContext* context) {
  for (const Predicate& child : predicate.children) {
    if (auto mistake = FindHexMistake(table, child, context)) return mistake;
  }
  const Condition& condition = predicate.condition;
  if (condition.keys.empty() || !LooksLikeHexId(condition.keys.front())) return std::nullopt;
  const arrow::Schema& schema = *table.definition()->schema;
  const Key& digits = condition.keys.front();
  if (FieldType(schema, condition.field)->id() != arrow::Type::BINARY ||
      StartsWithValuesOfSize(table, condition.field, digits.size(), context).ValueOr(false)) {
    return std::nullopt;
  }
  return DescribeHexMistake(FieldLabel(schema, condition.field), digits);
}

}  // namespace hayfork
