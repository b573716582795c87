#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "catalog/table_name.h"
#include "sql/lexer.h"

namespace hayfork {

/// Walks over the tokens of one statement, whose brackets balance and which end with a kEnd.
class TokenReader {
 public:
  using Words = std::initializer_list<std::string_view>;

  explicit TokenReader(std::span<const Token> tokens) : tokens_(tokens) {}

  const Token& Peek(size_t ahead = 0) const {
    return tokens_[std::min(at_ + ahead, tokens_.size() - 1)];
  }
  bool AtEnd() const { return Peek().kind == Token::kEnd; }
  const Token& Take() { return AtEnd() ? Peek() : tokens_[at_++]; }

  /// Whether the next token is one of `words`.
  bool AtAny(Words words) const;

  /// Takes the given keywords or symbols if all of them come next, in order.
  bool Accept(Words words);
  bool Accept(std::string_view word) { return Accept({word}); }
  arrow::Status Expect(std::string_view word);
  arrow::Status ExpectEnd() const;

  /// Takes a name. `what` is for the error, as in "expected a column's name".
  arrow::Result<std::string> Name(std::string_view what);
  /// Takes a list such as `(a, b)`.
  arrow::Result<std::vector<std::string>> ColumnList() { return NameList(/*of_fields=*/false); }
  /// Takes a list such as `(a, b.c, d['key'], e[], lower(f))`, and spells each field as FindField
  /// needs it. It skips ASC, DESC, NULLS FIRST and NULLS LAST, because an index is read in either
  /// direction.
  arrow::Result<std::vector<std::string>> FieldList() { return NameList(/*of_fields=*/true); }
  arrow::Result<TableName> Table();

  /// Takes tokens up to the first of `stops` outside brackets, or else to the bracket that closes
  /// the present level, or to the end. The FROM of IS DISTINCT FROM is never a stop.
  std::span<const Token> TakeUntil(Words stops);
  /// Does as TakeUntil, but returns the text, and fails if there is none.
  arrow::Result<std::string> Text(std::string_view what, Words stops = {});
  /// Does as Text, but removes the quotes from a single string or name.
  arrow::Result<std::string> SettingValue(Words stops);

  /// Returns a syntax error at the next token.
  arrow::Status Unexpected(std::string_view expected) const;

 private:
  arrow::Result<std::vector<std::string>> NameList(bool of_fields);
  arrow::Result<std::string> Field();
  /// Takes what follows the name of `column` in a nested field, and returns the field's text.
  arrow::Result<std::string> Steps(const std::string& column);

  std::span<const Token> tokens_;
  size_t at_ = 0;
};

/// Returns the text from the first of `tokens` to the last.
std::string TextOf(std::span<const Token> tokens);

/// Returns 1 for an opening bracket, -1 for a closing one, and otherwise 0.
int BracketStep(const Token& token);

}  // namespace hayfork
