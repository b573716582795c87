#include "sql/rewrite/reader_call.h"

#include <optional>
#include <utility>

#include <arrow/api.h>
#include <fmt/ranges.h>

#include "core/base/error.h"
#include "sql/text/reader_sql.h"

namespace hayfork {
namespace {

/// Returns the text of a token that needs no evaluation. As in DuckDB, a bare name stands for
/// itself.
std::optional<std::string> LiteralText(const StatementContext& statement, const Token& token) {
  if (token.Is("true") || token.Is("false")) return AsciiLower(token.text);
  if (token.Is("NULL")) return std::nullopt;
  if (token.is_name() || token.kind == Token::kNumber) return token.Unquoted();
  return statement.TextOf(token);
}

/// Returns nothing unless the text is a literal, or a list or struct of literals.
std::optional<ReaderArgument> ReadLiteralArgument(const Execution& execution,
                                                  const QueryText& text) {
  ReaderArgument argument;
  const bool is_struct = text[0].Is("{");
  const int brackets = is_struct || text[0].Is("[") ? 1 : 0;
  if (text.After(0) != text.size()) return std::nullopt;
  if (brackets > 0) argument.shape = is_struct ? ReaderArgument::kStruct : ReaderArgument::kList;
  for (int at = brackets; at < text.size() - brackets; at += 2) {
    if (is_struct) {
      if (!text[at + 1].Is(":")) return std::nullopt;
      argument.keys.push_back(text[at].Unquoted());
      at += 2;
    }
    std::optional<std::string> value = LiteralText(execution, text[at]);
    if (!value || (brackets > 0 && !text.IsAny(at + 1, {",", "]", "}"}))) return std::nullopt;
    argument.values.push_back(*std::move(value));
  }
  return argument;
}

arrow::Status AppendScalarText(const arrow::Scalar& scalar, std::vector<std::string>& texts) {
  if (!scalar.is_valid) return Invalid("a value cannot be NULL");
  if (arrow::is_nested(scalar.type->id())) return Invalid("a value is nested too deeply");
  texts.push_back(scalar.ToString());
  return arrow::Status::OK();
}

arrow::Result<ReaderArgument> ArgumentOfScalar(const arrow::Scalar& scalar) {
  ReaderArgument argument;
  const arrow::Type::type type = scalar.is_valid ? scalar.type->id() : arrow::Type::NA;
  if (type == arrow::Type::STRUCT) {
    argument.shape = ReaderArgument::kStruct;
    for (const auto& field : scalar.type->fields()) argument.keys.push_back(field->name());
    for (const auto& member : static_cast<const arrow::StructScalar&>(scalar).value) {
      ARROW_RETURN_NOT_OK(AppendScalarText(*member, argument.values));
    }
  } else if (arrow::is_list(type)) {
    argument.shape = ReaderArgument::kList;
    const arrow::Array& items = *static_cast<const arrow::BaseListScalar&>(scalar).value;
    for (int64_t i = 0; i < items.length(); ++i) {
      ARROW_ASSIGN_OR_RAISE(const auto item, items.GetScalar(i));
      ARROW_RETURN_NOT_OK(AppendScalarText(*item, argument.values));
    }
  } else {
    ARROW_RETURN_NOT_OK(AppendScalarText(scalar, argument.values));
  }
  return argument;
}

}  // namespace

arrow::Result<std::string> ReaderArgument::One() const {
  if (shape == kOne) return values.front();
  return Invalid("expected one value, and not a list or a struct");
}

arrow::Result<bool> ReaderArgument::Flag() const {
  ARROW_ASSIGN_OR_RAISE(const std::string value, One());
  if (SameName(value, "true") || value == "1") return true;
  if (SameName(value, "false") || value == "0") return false;
  return Invalid("\"{}\" is not one of true, false", value);
}

std::string ReaderArgument::ToSql() const {
  std::vector<std::string> parts;
  parts.reserve(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    parts.push_back((shape == kStruct ? TextLiteral(keys[i]) + ": " : "") + TextLiteral(values[i]));
  }
  if (shape == kOne) return parts.front();
  return shape == kList ? fmt::format("[{}]", fmt::join(parts, ", "))
                        : fmt::format("{{{}}}", fmt::join(parts, ", "));
}

arrow::Result<ReaderArgument> EvaluateArgument(const Execution& execution, std::string_view sql) {
  if (auto literal = ReadLiteralArgument(execution, QueryText(sql))) return *std::move(literal);
  ARROW_ASSIGN_OR_RAISE(const auto rows, execution.Ask(fmt::format("SELECT ({})", sql)));
  if (rows.size() != 1 || rows[0]->num_rows() != 1) return Invalid("expected one value");
  ARROW_ASSIGN_OR_RAISE(const auto value, rows[0]->column(0)->GetScalar(0));
  return ArgumentOfScalar(*value);
}

arrow::Result<ReaderCall> EvaluateReaderCall(const Execution& execution, const QueryText& text,
                                             int at) {
  const std::string function = AsciiLower(text[at].Unquoted());
  const int close = text.After(at + 1) - 1;
  ReaderCall call;
  for (int begin = at + 2, end = begin; begin < close; begin = ++end) {
    while (end < close && !text[end].Is(",")) end = text.After(end);
    const bool is_path = begin == at + 2;
    const std::string name = is_path ? "its path" : AsciiLower(text[begin].Unquoted());
    int value_at = begin;
    if (!is_path) {
      value_at += text[begin + 1].Is(":") ? 3 : 2;
      if (!text[begin].is_name() || !text.IsAny(value_at - 1, {"=", "=>"})) value_at = end;
    }
    if (value_at >= end) {
      return Invalid("{} takes a path or a list of paths, and then options as name = value",
                     function);
    }
    ARROW_ASSIGN_OR_RAISE(ReaderArgument value,
                          At(fmt::format("{}: {}", function, name),
                             EvaluateArgument(execution, text.Text({value_at, end}))));
    if (is_path) {
      call.paths = std::move(value.values);
    } else if (!call.options.emplace(name, std::move(value)).second) {
      return Invalid("{}: option \"{}\" is given twice", function, name);
    }
  }
  if (call.paths.empty()) return Invalid("{} needs at least one path", function);
  return call;
}

arrow::Status UnsupportedOption(std::string_view function) {
  return Invalid("it is not supported; {}{}() is DuckDB's own reader, which lacks Hayfork's rules",
                 kDuckReaders, function);
}

}  // namespace hayfork
