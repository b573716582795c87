#include "sql/lane/operand_key.h"

#include <charconv>
#include <chrono>

#include "core/predicate/value_key.h"
#include "core/scan/hex_ids.h"

namespace hayfork {
namespace {

using Operand = LookupShape::Operand;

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
std::optional<Key> IdKey(std::string_view text, Operand::Form form, const KeyType& column) {
  if (form == Operand::kUnhex) return column.family == KeyType::kBlob ? Unhex(text) : std::nullopt;
  const bool uuid = form == Operand::kPlain || form == Operand::kUuid;
  return uuid && column.family == KeyType::kUuid ? UuidKey(text) : std::nullopt;
}

std::optional<Key> StringLiteralKey(const Token& token, Operand::Form form, const KeyType& column) {
  const bool plain = form == Operand::kPlain;
  if (column.family == KeyType::kText)
    return plain ? std::optional(token.Unquoted()) : std::nullopt;
  const std::string_view text = token.text.substr(1, token.text.size() - 2);
  if (column.form == KeyType::kBytes) return IdKey(text, form, column);
  const std::optional<int64_t> micros = ParseMoment(text);
  if (!micros) return std::nullopt;
  if (column.family == KeyType::kDate && (plain || form == Operand::kDate) && text.size() == 10) {
    return CountKey(*micros / 86'400'000'000, column);
  }
  const bool timestamp = column.family == KeyType::kTimestamp && column.scale == 6;
  return timestamp && (plain || form == Operand::kTimestamp) ? CountKey(*micros, column)
                                                             : std::nullopt;
}

}  // namespace

std::optional<Key> OperandKey(Operand operand, std::span<const Argument> arguments,
                              std::span<const Value> parameters, const KeyType& column) {
  if (operand.form == Operand::kTrue || operand.form == Operand::kFalse) {
    return ValueKey(operand.form == Operand::kTrue, column);
  }
  const Argument& argument = arguments[operand.argument];
  const bool plain = operand.form == Operand::kPlain;
  if (argument.parameter >= 0) {
    const Value& value = parameters[argument.parameter];
    const auto* text = std::get_if<std::string>(&value.content());
    if (text != nullptr && column.family != KeyType::kText)
      return IdKey(*text, operand.form, column);
    return plain ? ValueKey(value, column) : std::nullopt;
  }
  if (argument.token.kind == Token::kString) {
    return StringLiteralKey(argument.token, operand.form, column);
  }
  if (!plain && operand.form != Operand::kNegated) return std::nullopt;
  return NumberLiteralKey(argument.token.text, !plain, column);
}

std::optional<int64_t> LimitOf(const Argument& argument, std::span<const Value> parameters) {
  constexpr int64_t kLargest = int64_t{1} << 60;
  int64_t limit = -1;
  if (argument.parameter >= 0) {
    const auto* given = std::get_if<int64_t>(&parameters[argument.parameter].content());
    if (given != nullptr) limit = *given;
  } else {
    limit = ParseWholeNumber(argument.token.text).value_or(-1);
  }
  return limit >= 0 && limit <= kLargest ? std::optional(limit) : std::nullopt;
}

}  // namespace hayfork
