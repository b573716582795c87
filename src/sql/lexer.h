// Splits SQL into tokens where DuckDB does, without starting DuckDB.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/names.h"
#include "sql/dialect.h"

namespace hayfork {

struct Token {
  enum Kind : uint8_t {
    kEnd,
    kWord,          ///< a keyword or a bare name
    kQuotedName,    ///< "name"; in YQL, `name`
    kString,        ///< 'text'; in YQL also "text", and both have escapes
    kOtherString,   ///< E'text', $$text$$ and the like
    kNumber,        ///< digits, perhaps with a point among them
    kOtherNumber,   ///< 1e9, 1_000, 0x1F
    kParameter,     ///< ?, $1 or $name
    kSymbol,        ///< punctuation, or an operator
    kUnterminated,  ///< a string, quoted name or comment that the text ends inside
  };

  Kind kind = kEnd;
  /// The token as it is written. It points into the lexer's input.
  std::string_view text;

  /// Whether this is the given keyword, in any case, or the given symbol.
  bool Is(std::string_view word) const {
    return (kind == kWord || kind == kSymbol) && SameName(text, word);
  }
  bool is_name() const { return kind == kWord || kind == kQuotedName; }

  /// Returns a kString or kQuotedName without its quotes, and any other token as it is written.
  std::string Unquoted() const;
};

/// In YQL this comment changes how quotes are read, so there the lexer gives it as a kSymbol.
inline constexpr std::string_view kAnsiLexerComment = "--!ansi_lexer";

class Lexer {
 public:
  explicit Lexer(std::string_view sql, Dialect dialect = Dialect::kDuckDb)
      : sql_(sql), is_yql_(dialect == Dialect::kYql) {}

  /// Skips white space and comments, and returns the next token. At the end, it keeps giving kEnd.
  Token Next();

 private:
  char Peek(size_t ahead = 0) const { return at_ + ahead < sql_.size() ? sql_[at_ + ahead] : '\0'; }
  bool AtAnsiLexerComment() const {
    return is_yql_ && sql_.substr(at_).starts_with(kAnsiLexerComment);
  }
  bool SkipBlanks();
  bool SkipBlockComment();
  Token::Kind ScanToken();
  Token::Kind ScanQuoted(Token::Kind kind, bool backslash_escapes);
  Token::Kind ScanWord();
  Token::Kind ScanNumber();
  Token::Kind ScanDollar();

  std::string_view sql_;
  bool is_yql_;
  size_t at_ = 0;
};

/// Returns every token of `sql`, followed by a kEnd.
std::vector<Token> Tokenize(std::string_view sql, Dialect dialect = Dialect::kDuckDb);

/// Parses digits, which may follow a minus sign. Returns nothing for any other text or on overflow.
std::optional<int64_t> ParseWholeNumber(std::string_view text);

}  // namespace hayfork
