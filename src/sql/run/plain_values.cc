#include "sql/run/plain_values.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <arrow/api.h>

#include "sql/lane/operand_key.h"
#include "sql/parameters.h"

namespace hayfork {
namespace {

struct PlainValue {
  /// Absent for NULL.
  std::optional<Key> key;
};

std::optional<PlainValue> ParameterValue(const Value* value, const KeyType& type) {
  if (value == nullptr) return std::nullopt;
  const Value::Content& content = value->content();
  if (std::holds_alternative<std::monostate>(content)) return PlainValue();
  const Argument argument{.parameter = 0};
  std::optional<Key> key = OperandKey({}, {&argument, 1}, {value, 1}, type);
  if (!key) return std::nullopt;
  // A key has one zero and one NaN, where a float has several.
  if (type.family == KeyType::kFloat && !std::holds_alternative<int64_t>(content)) {
    const auto* given = std::get_if<double>(&content);
    if (given == nullptr || std::isnan(*given) || (*given == 0 && std::signbit(*given))) {
      return std::nullopt;
    }
  }
  return PlainValue{std::move(key)};
}

std::optional<PlainValue> CellValue(std::string_view sql, const KeyType& type,
                                    std::span<const Value> parameters) {
  Lexer lexer(sql);
  Token token = lexer.Next();
  if (sql.empty() || (token.Is("NULL") && lexer.Next().kind == Token::kEnd)) return PlainValue();
  LookupOperand operand;
  constexpr std::pair<std::string_view, LookupOperand::Form> kForms[] = {
      {"-", LookupOperand::kNegated},
      {"DATE", LookupOperand::kDate},
      {"TIMESTAMP", LookupOperand::kTimestamp},
      {"TRUE", LookupOperand::kTrue},
      {"FALSE", LookupOperand::kFalse}};
  for (const auto& [word, form] : kForms) {
    if (token.Is(word)) operand.form = form;
  }
  const bool is_flag =
      operand.form == LookupOperand::kTrue || operand.form == LookupOperand::kFalse;
  if (operand.form != LookupOperand::kPlain && !is_flag) token = lexer.Next();
  if (lexer.Next().kind != Token::kEnd) return std::nullopt;
  if (token.kind == Token::kParameter && operand.form == LookupOperand::kPlain) {
    return ParameterValue(ParameterAt(token, parameters), type);
  }
  if (!is_flag && token.kind != Token::kString && token.kind != Token::kNumber) return std::nullopt;
  const Argument argument{token};
  std::optional<Key> key = OperandKey(operand, {&argument, 1}, parameters, type);
  if (!key) return std::nullopt;
  return PlainValue{std::move(key)};
}

template <typename Number>
bool AppendInteger(int64_t value, arrow::ArrayBuilder& builder) {
  return std::in_range<typename Number::c_type>(value) &&
         static_cast<arrow::NumericBuilder<Number>&>(builder).Append(value).ok();
}

/// The inverse of the key encoding, for the types that most columns have.
bool AppendKey(const Key& key, const KeyType& type, arrow::ArrayBuilder& builder) {
  using arrow::Type;
  const Type::type id = builder.type()->id();
  if (id == Type::STRING || id == Type::BINARY) {
    return static_cast<arrow::BinaryBuilder&>(builder).Append(key).ok();
  }
  if (!type.is_word()) return false;
  const uint64_t word = LoadWord(key.data());
  const auto count = static_cast<int64_t>(type.form == KeyType::kWord ? word ^ kSignBit : word);
  // clang-format off
  switch (id) {
    case Type::BOOL: return static_cast<arrow::BooleanBuilder&>(builder).Append(count != 0).ok();
    case Type::INT8: return AppendInteger<arrow::Int8Type>(count, builder);
    case Type::INT16: return AppendInteger<arrow::Int16Type>(count, builder);
    case Type::INT32: return AppendInteger<arrow::Int32Type>(count, builder);
    case Type::INT64: return AppendInteger<arrow::Int64Type>(count, builder);
    case Type::UINT8: return AppendInteger<arrow::UInt8Type>(count, builder);
    case Type::UINT16: return AppendInteger<arrow::UInt16Type>(count, builder);
    case Type::UINT32: return AppendInteger<arrow::UInt32Type>(count, builder);
    case Type::UINT64: return static_cast<arrow::UInt64Builder&>(builder).Append(word).ok();
    case Type::DATE32: return AppendInteger<arrow::Date32Type>(count, builder);
    case Type::TIMESTAMP: return AppendInteger<arrow::TimestampType>(count, builder);
    case Type::DOUBLE:
      return static_cast<arrow::DoubleBuilder&>(builder)
          .Append(std::bit_cast<double>((word & kSignBit) != 0 ? word ^ kSignBit : ~word)).ok();
    case Type::DECIMAL128:
      return count < PowerOfTen(type.precision) && count > -PowerOfTen(type.precision) &&
             static_cast<arrow::Decimal128Builder&>(builder).Append(arrow::Decimal128(count)).ok();
    default: return false;
  }
  // clang-format on
}

}  // namespace

std::shared_ptr<arrow::RecordBatch> PlainValues(const TableDefinition& table,
                                                const ast::Insert& insert,
                                                std::span<const int> listed,
                                                std::span<const Value> parameters) {
  if (insert.values.empty() || !insert.with.empty() || !insert.after_values.empty()) return nullptr;
  const auto fits = [&](const auto& cells) { return cells.size() == listed.size(); };
  if (!std::ranges::all_of(insert.values, fits)) return nullptr;
  arrow::ArrayVector columns;
  for (int column = 0; column < table.schema->num_fields(); ++column) {
    const std::shared_ptr<arrow::DataType>& stored = table.schema->field(column)->type();
    const std::optional<KeyType> type = KeyTypeOf(*stored);
    if (!type || stored->id() == arrow::Type::EXTENSION) return nullptr;
    const auto builder = arrow::MakeBuilder(stored).ValueOr(nullptr);
    if (!builder) return nullptr;
    const size_t place = std::ranges::find(listed, column) - listed.begin();
    for (const std::vector<ast::Cell>& cells : insert.values) {
      const bool given = place < cells.size() && cells[place].kind != ast::Cell::kDefault;
      const auto value =
          CellValue(given ? cells[place].sql : table.defaults[column], *type, parameters);
      if (!value) return nullptr;
      if (value->key ? !AppendKey(*value->key, *type, *builder) : !builder->AppendNull().ok()) {
        return nullptr;
      }
    }
    if (!builder->Finish(&columns.emplace_back()).ok()) return nullptr;
    if (stored->id() == arrow::Type::STRING && !columns.back()->ValidateFull().ok()) return nullptr;
  }
  return arrow::RecordBatch::Make(table.schema, std::ssize(insert.values), std::move(columns));
}

}  // namespace hayfork
