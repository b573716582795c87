#include "sql/lane/operand_key.h"

#include <charconv>
#include <chrono>

#include <arrow/array/array_base.h>
#include <arrow/scalar.h>

#include "core/predicate/column_view.h"
#include "core/predicate/ip_address.h"
#include "core/predicate/value_key.h"
#include "core/scan/hex_ids.h"
#include "sql/lane/lookup_plan.h"

namespace hayfork {
namespace {

std::optional<Key> NumberLiteralKey(std::string_view text, bool negated, const KeyType& column) {
  constexpr size_t kLongest = 30;
  if (text.size() > kLongest) return std::nullopt;
  Int128 digits = 0;
  int scale = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '.') {
      scale = static_cast<int>(text.size() - i - 1);
    } else {
      digits = digits * 10 + (text[i] - '0');
    }
  }
  return NumberKey(negated ? -digits : digits, scale, column);
}

/// Whether `text` has a digit wherever `form` has a 0, and is otherwise the same.
bool Follows(std::string_view text, std::string_view form) {
  return std::ranges::equal(text, form, [](char c, char wanted) {
    return wanted == '0' ? c >= '0' && c <= '9' : c == wanted;
  });
}

int Digits(std::string_view text, size_t at, size_t count) {
  int number = 0;
  for (char c : text.substr(at, count)) number = number * 10 + (c - '0');
  return number;
}

/// Only `YYYY-MM-DD`, or that and ` hh:mm:ss[.ffffff]`, in microseconds since 1970.
std::optional<int64_t> ParseMoment(std::string_view text) {
  constexpr std::string_view kForm = "0000-00-00 00:00:00.000000";
  const size_t size = text.size();
  if ((size != 10 && size != 19 && size < 21) || !Follows(text, kForm.substr(0, size))) {
    return std::nullopt;
  }
  const std::chrono::year_month_day date(std::chrono::year(Digits(text, 0, 4)),
                                         std::chrono::month(Digits(text, 5, 2)),
                                         std::chrono::day(Digits(text, 8, 2)));
  if (!date.ok() || text.starts_with("0000")) return std::nullopt;
  int64_t seconds = std::chrono::sys_days(date).time_since_epoch().count();
  for (const auto& [at, units] : {std::pair(11, 24), {14, 60}, {17, 60}}) {
    const int part = size > 10 ? Digits(text, at, 2) : 0;
    if (part >= units) return std::nullopt;
    seconds = seconds * units + part;
  }
  const auto fraction =
      size > 20 ? Digits(text, 20, 6) * PowerOfTen(26 - static_cast<int>(size)) : 0;
  return seconds * 1'000'000 + static_cast<int64_t>(fraction);
}

std::optional<Key> UuidKey(std::string_view text) {
  if (text.size() != 36) return std::nullopt;
  Key key;
  for (size_t at = 0; at < text.size(); at += 2) {
    if (at == 8 || at == 13 || at == 18 || at == 23) {
      if (text[at++] != '-') return std::nullopt;
    }
    uint8_t byte = 0;
    const char* pair = &text[at];
    if (std::from_chars(pair, pair + 2, byte, 16).ptr != pair + 2) return std::nullopt;
    key += static_cast<char>(byte);
  }
  return key;
}

/// For text that stands for bytes.
std::optional<Key> IdKey(std::string_view text, LookupOperand::Form form, const KeyType& column) {
  if (form == LookupOperand::kUnhex)
    return column.family == KeyType::kBlob ? Unhex(text) : std::nullopt;
  if (form == LookupOperand::kIp && column.family == KeyType::kUuid) {
    const std::optional<IpAddress> address = ParseIpAddress(text);
    return address ? std::optional(Key(BytesOfAddress(*address))) : std::nullopt;
  }
  const bool uuid = form == LookupOperand::kPlain || form == LookupOperand::kUuid;
  return uuid && column.family == KeyType::kUuid ? UuidKey(text) : std::nullopt;
}

/// For a column of text. Only ASCII is put in lower case.
std::optional<Key> TextKey(std::optional<Key> text, LookupOperand::Form form) {
  if (!text || form == LookupOperand::kPlain) return text;
  const auto is_ascii = [](char c) { return (c & 0x80) == 0; };
  if (form != LookupOperand::kLower || !std::ranges::all_of(*text, is_ascii)) return std::nullopt;
  return AsciiLower(*text);
}

/// For text that is compared with a column of another type.
std::optional<Key> SpelledKey(std::string_view text, LookupOperand::Form form,
                              const KeyType& column) {
  const bool plain = form == LookupOperand::kPlain;
  if (column.form == KeyType::kBytes) return IdKey(text, form, column);
  const std::optional<int64_t> micros = ParseMoment(text);
  if (!micros) return std::nullopt;
  if (column.family == KeyType::kDate && (plain || form == LookupOperand::kDate) &&
      text.size() == 10) {
    return CountKey(*micros / 86'400'000'000, column);
  }
  const bool timestamp = column.family == KeyType::kTimestamp && column.scale == 6;
  return timestamp && (plain || form == LookupOperand::kTimestamp) ? CountKey(*micros, column)
                                                                   : std::nullopt;
}

/// Reads dates, timestamps and decimals directly, where ValueKey would first make an array of them.
std::optional<Key> ParameterKey(const Value& value, const KeyType& column) {
  const auto* held = std::get_if<std::shared_ptr<arrow::Scalar>>(&value.content());
  if (held != nullptr && (*held)->is_valid) {
    const arrow::Scalar& scalar = **held;
    if (scalar.type->id() == arrow::Type::DECIMAL128) {
      const auto& type = static_cast<const arrow::Decimal128Type&>(*scalar.type);
      const arrow::Decimal128& digits = static_cast<const arrow::Decimal128Scalar&>(scalar).value;
      if (type.precision() <= arrow::Decimal64Type::kMaxPrecision &&
          digits.FitsInPrecision(type.precision())) {
        auto key = NumberKey(static_cast<int64_t>(digits.low_bits()), type.scale(), column);
        if (key) return key;
      }
    }
    const bool is_date = scalar.type->id() == arrow::Type::DATE32;
    if ((is_date || scalar.type->id() == arrow::Type::TIMESTAMP) &&
        KeyTypeOf(*scalar.type).value_or(KeyType()).SameKeys(column)) {
      return CountKey(is_date ? static_cast<const arrow::Date32Scalar&>(scalar).value
                              : static_cast<const arrow::TimestampScalar&>(scalar).value,
                      column);
    }
  }
  return ValueKey(value, column);
}

std::optional<Key> UncastKey(const LookupOperand& operand, std::span<const Argument> arguments,
                             std::span<const Value> parameters, const KeyType& column) {
  const LookupOperand::Form form = operand.form;
  if (form == LookupOperand::kFixed) return ValueKey(operand.value, column);
  if (form == LookupOperand::kTrue || form == LookupOperand::kFalse)
    return ValueKey(form == LookupOperand::kTrue, column);
  const auto& [token, parameter] = arguments[operand.argument];
  const bool plain = form == LookupOperand::kPlain;
  const bool is_text = column.family == KeyType::kText;
  if (parameter >= 0) {
    const Value& value = parameters[parameter];
    if (is_text) return TextKey(ValueKey(value, column), form);
    if (const auto* text = std::get_if<std::string>(&value.content()))
      return SpelledKey(*text, form, column);
    return plain ? ParameterKey(value, column) : std::nullopt;
  }
  if (token.kind == Token::kString) {
    if (is_text) return TextKey(token.Unquoted(), form);
    return SpelledKey(token.text.substr(1, token.text.size() - 2), form, column);
  }
  if (!plain && form != LookupOperand::kNegated) return std::nullopt;
  return NumberLiteralKey(token.text, !plain, column);
}

bool SurvivesCasts(const Key& key, const LookupOperand& operand) {
  if (operand.largest == 0) return true;
  const uint64_t word = LoadWord(key.data());
  return word >= SignedWord(-operand.largest) && word <= SignedWord(operand.largest);
}

/// A NULL in the list matches nothing.
bool AppendElements(const Value& list, const LookupOperand& operand, const KeyType& column,
                    std::vector<Key>* keys) {
  const auto* held = std::get_if<std::shared_ptr<arrow::Scalar>>(&list.content());
  if (held == nullptr || !(*held)->is_valid || !arrow::is_list((*held)->type->id()) ||
      !(*held)->ValidateFull().ok()) {
    return false;
  }
  const arrow::Array& elements = *static_cast<const arrow::BaseListScalar&>(**held).value;
  if (elements.type_id() == arrow::Type::NA) return true;
  const std::optional<KeyType> own = ComparableKeyType(*elements.type());
  if (!own) return false;
  const bool same = own->SameKeys(column);
  if (!same && (own->family != KeyType::kNumber || own->form != KeyType::kWord)) return false;
  const ColumnView view(*elements.data());
  for (int64_t i = 0; i < elements.length(); ++i) {
    if (view.IsNull(i)) continue;
    KeyBuffer buffer;
    std::optional<Key> key =
        same ? Key(view.KeyAt(i, buffer))
             : NumberKey(static_cast<int64_t>(view.Word(i) ^ kSignBit), own->scale, column);
    if (!key || !SurvivesCasts(*key, operand)) return false;
    keys->push_back(*std::move(key));
  }
  return true;
}

}  // namespace

std::optional<Key> OperandKey(const LookupOperand& operand, std::span<const Argument> arguments,
                              std::span<const Value> parameters, const KeyType& column) {
  std::optional<Key> key = UncastKey(operand, arguments, parameters, column);
  if (key && !SurvivesCasts(*key, operand)) key.reset();
  return key;
}

bool AppendKeys(const LookupOperand& operand, std::span<const Argument> arguments,
                std::span<const Value> parameters, const KeyType& column, std::vector<Key>* keys) {
  if (operand.form == LookupOperand::kList) {
    const int parameter = arguments[operand.argument].parameter;
    return parameter >= 0 && AppendElements(parameters[parameter], operand, column, keys);
  }
  std::optional<Key> key = OperandKey(operand, arguments, parameters, column);
  if (!key) return false;
  keys->push_back(*std::move(key));
  return true;
}

std::optional<int64_t> ResolveCount(const LookupCount& count, std::span<const Argument> arguments,
                                    std::span<const Value> parameters) {
  if (count.argument < 0) return count.fixed;
  const auto& [token, parameter] = arguments[count.argument];
  int64_t number = -1;
  if (parameter < 0) {
    number = ParseWholeNumber(token.text).value_or(-1);
  } else if (const auto* given = std::get_if<int64_t>(&parameters[parameter].content())) {
    number = *given;
  }
  return number >= 0 && number <= count.largest ? std::optional(number) : std::nullopt;
}

}  // namespace hayfork
