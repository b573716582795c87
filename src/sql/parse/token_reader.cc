#include "sql/parse/token_reader.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/predicate/field_function.h"

namespace hayfork {

bool TokenReader::AtAny(Words words) const {
  return std::ranges::any_of(words, [this](std::string_view word) { return Peek().Is(word); });
}

bool TokenReader::Accept(Words words) {
  size_t ahead = 0;
  for (std::string_view word : words) {
    if (!Peek(ahead++).Is(word)) return false;
  }
  at_ += ahead;
  return true;
}

arrow::Status TokenReader::Expect(std::string_view word) {
  return Accept(word) ? arrow::Status::OK() : Unexpected(fmt::format("\"{}\"", word));
}

arrow::Status TokenReader::ExpectEnd() const {
  return AtEnd() ? arrow::Status::OK() : Unexpected("the end of the statement");
}

arrow::Result<std::string> TokenReader::Name(std::string_view what) {
  if (!Peek().is_name() || Peek().text == "\"\"") return Unexpected(what);
  return Take().Unquoted();
}

arrow::Result<std::vector<std::string>> TokenReader::NameList(bool of_fields) {
  ARROW_RETURN_NOT_OK(Expect("("));
  std::vector<std::string> names;
  do {
    ARROW_ASSIGN_OR_RAISE(names.emplace_back(), of_fields ? Field() : Name("a column's name"));
    if (!of_fields) continue;
    if (!Accept("ASC")) Accept("DESC");
    if (!Accept({"NULLS", "FIRST"})) Accept({"NULLS", "LAST"});
  } while (Accept(",") && !Peek().Is(")"));
  ARROW_RETURN_NOT_OK(Expect(")"));
  return names;
}

arrow::Result<std::string> TokenReader::Field() {
  if (AtEnd() || AtAny({",", ")"})) return Unexpected("a column's name");
  const size_t begin = at_;
  const auto refuse = [&] {
    at_ = begin;
    return Invalid("cannot index {:.100}: {}", TextOf(TakeUntil({","})), WhatIndexesTake());
  };
  // PostgreSQL and MySQL put an expression in parentheses of its own.
  int open = 0;
  while (Accept("(")) ++open;
  const FieldFunction* function = nullptr;
  if (Peek().is_name() && Peek(1).Is("(")) {
    function = FindFieldFunction(Take().Unquoted());
    if (function == nullptr) return refuse();
    while (Accept("(")) ++open;
  }
  if (!Peek().is_name()) return refuse();
  ARROW_ASSIGN_OR_RAISE(std::string text, Name("a column's name"));
  if (function != nullptr || AtAny({".", "["})) {
    ARROW_ASSIGN_OR_RAISE(text, Steps(text));
  }
  while (open > 0 && Accept(")")) --open;
  if (open > 0 || !AtAny({",", ")", "ASC", "DESC", "NULLS"})) return refuse();
  // The blanks keep it apart from the name that a query gives to a column of this expression.
  return function != nullptr ? fmt::format("{}( {} )", function->name, text) : text;
}

arrow::Result<std::string> TokenReader::Steps(const std::string& column) {
  std::string text = Quote(column, '"');
  while (AtAny({".", "["})) {
    if (Accept(".")) {
      ARROW_ASSIGN_OR_RAISE(const std::string member, Name("a member's name"));
      text += "." + Quote(member, '"');
      continue;
    }
    text += Take().text;
    if (Accept("-")) text += '-';
    if (Peek().kind == Token::kString || Peek().kind == Token::kNumber) text += Take().text;
    if (!Accept("]")) return Unexpected("a key in single quotes, or \"]\"");
    text += ']';
  }
  return text;
}

arrow::Result<TableName> TokenReader::Table() {
  if (Peek().kind == Token::kString && Peek().text != "''") {
    return TableName{.name = Take().Unquoted(), .is_text = true};
  }
  TableName table;
  ARROW_ASSIGN_OR_RAISE(table.name, Name("a table's name"));
  if (Accept(".")) {
    table.schema = std::move(table.name);
    ARROW_ASSIGN_OR_RAISE(table.name, Name("a table's name"));
  }
  return table;
}

std::span<const Token> TokenReader::TakeUntil(Words stops) {
  const size_t begin = at_;
  for (int depth = 0; !AtEnd(); ++at_) {
    const bool in_operator = at_ > begin && tokens_[at_ - 1].Is("DISTINCT") && Peek().Is("FROM");
    const bool in_name = at_ > begin && tokens_[at_ - 1].Is(".");
    if (depth == 0 && AtAny(stops) && !in_operator && !in_name) break;
    depth += BracketStep(Peek());
    if (depth < 0) break;
  }
  return tokens_.subspan(begin, at_ - begin);
}

arrow::Result<std::string> TokenReader::Text(std::string_view what, Words stops) {
  const std::span<const Token> tokens = TakeUntil(stops);
  if (tokens.empty()) return Unexpected(what);
  return TextOf(tokens);
}

arrow::Result<std::string> TokenReader::SettingValue(Words stops) {
  const std::span<const Token> value = TakeUntil(stops);
  if (value.empty()) return Unexpected("a value");
  return value.size() == 1 ? value[0].Unquoted() : TextOf(value);
}

arrow::Status TokenReader::Unexpected(std::string_view expected) const {
  if (AtEnd()) return Invalid("syntax error at the end of the statement: expected {}", expected);
  return Invalid("syntax error at \"{:.40}\": expected {}", Peek().text, expected);
}

std::string TextOf(std::span<const Token> tokens) {
  if (tokens.empty()) return "";
  return {tokens.front().text.begin(), tokens.back().text.end()};
}

int BracketStep(const Token& token) {
  if (token.kind != Token::kSymbol) return 0;
  const char c = token.text[0];
  if (c == '(' || c == '[' || c == '{') return 1;
  return c == ')' || c == ']' || c == '}' ? -1 : 0;
}

}  // namespace hayfork
