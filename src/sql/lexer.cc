#include "sql/lexer.h"

#include <algorithm>
#include <charconv>

namespace hayfork {
namespace {

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

bool StartsWord(char c) {
  return (AsciiLower(c) >= 'a' && AsciiLower(c) <= 'z') || c == '_' ||
         static_cast<uint8_t>(c) >= 0x80;
}

bool InWord(char c) { return StartsWord(c) || IsDigit(c); }

bool InComparison(char c) { return c == '<' || c == '>' || c == '=' || c == '!'; }

/// The length of the Unicode space that `text` starts with, or 0. DuckDB reads these as blanks.
size_t WideSpaceLength(std::string_view text) {
  if (text.starts_with("\xC2\xA0")) return 2;
  const std::string_view three = text.substr(0, 3);
  const bool space = (three >= "\xE2\x80\x80" && three <= "\xE2\x80\x8B") ||
                     three == "\xE2\x80\xAF" || three == "\xE2\x81\x9F" ||
                     three == "\xE2\x81\xA0" || three == "\xE3\x80\x80" || three == "\xEF\xBB\xBF";
  return space ? 3 : 0;
}

}  // namespace

std::string Token::Unquoted() const {
  if (kind != kString && kind != kQuotedName) return std::string(text);
  const std::string_view inner = text.substr(1, text.size() - 2);
  if (inner.find(text[0]) == std::string_view::npos) return std::string(inner);
  std::string plain;
  for (size_t i = 0; i < inner.size(); i += inner[i] == text[0] ? 2 : 1) plain += inner[i];
  return plain;
}

Token Lexer::Next() {
  const bool closed = SkipBlanks();
  const size_t begin = at_;
  Token::Kind kind = Token::kUnterminated;
  if (closed) {
    kind = at_ == sql_.size() ? Token::kEnd : ScanToken();
  } else {
    at_ = sql_.size();
  }
  return {kind, sql_.substr(begin, at_ - begin)};
}

/// Returns false if a comment never closes, and then stops at its start.
bool Lexer::SkipBlanks() {
  while (true) {
    const char c = Peek();
    if (c == ' ' || (c >= '\t' && c <= '\r')) {
      ++at_;
    } else if (c == '-' && Peek(1) == '-' && !AtAnsiLexerComment()) {
      at_ = std::min(sql_.find_first_of("\r\n", at_), sql_.size());
    } else if (c == '/' && Peek(1) == '*') {
      if (!SkipBlockComment()) return false;
    } else if (const size_t n = (c & 0x80) != 0 ? WideSpaceLength(sql_.substr(at_)) : 0; n != 0) {
      at_ += n;
    } else {
      return true;
    }
  }
}

bool Lexer::SkipBlockComment() {
  int depth = 0;
  for (size_t i = at_; i + 1 < sql_.size(); ++i) {
    const std::string_view two = sql_.substr(i, 2);
    if (two != "/*" && two != "*/") continue;
    // YQL's comments do not nest.
    if (is_yql_ && two == "/*" && depth > 0) continue;
    depth += two == "/*" ? 1 : -1;
    ++i;
    if (depth == 0) {
      at_ = i + 1;
      return true;
    }
  }
  return false;
}

Token::Kind Lexer::ScanToken() {
  const char c = Peek();
  if (StartsWord(c)) return ScanWord();
  if (IsDigit(c) || (c == '.' && IsDigit(Peek(1)))) return ScanNumber();
  if (c == '\'' || (is_yql_ && c == '"')) return ScanQuoted(Token::kString, is_yql_);
  if (c == (is_yql_ ? '`' : '"')) return ScanQuoted(Token::kQuotedName, is_yql_);
  if (c == '$') return ScanDollar();
  at_ += AtAnsiLexerComment() ? kAnsiLexerComment.size() : 1;
  if (c == '?') {
    while (IsDigit(Peek())) ++at_;
    return Token::kParameter;
  }
  if (c == ':' && Peek() == ':') ++at_;
  while (InComparison(c) && InComparison(Peek())) ++at_;
  return Token::kSymbol;
}

Token::Kind Lexer::ScanQuoted(Token::Kind kind, bool backslash_escapes) {
  const char quote = sql_[at_++];
  while (at_ < sql_.size()) {
    const char c = sql_[at_++];
    if (c == quote && Peek() != quote) return kind;
    if (c == quote || (c == '\\' && backslash_escapes)) ++at_;
  }
  at_ = sql_.size();
  return Token::kUnterminated;
}

Token::Kind Lexer::ScanWord() {
  if (Peek(1) == '\'' && std::string_view("ebxn").find(AsciiLower(Peek())) != std::string::npos) {
    const bool escapes = AsciiLower(sql_[at_++]) == 'e';
    return ScanQuoted(Token::kOtherString, escapes);
  }
  for (char c = Peek(); InWord(c) || c == '$'; c = Peek()) {
    if ((c & 0x80) != 0 && WideSpaceLength(sql_.substr(at_)) != 0) break;
    ++at_;
  }
  return Token::kWord;
}

Token::Kind Lexer::ScanNumber() {
  while (IsDigit(Peek())) ++at_;
  if (Peek() == '.') ++at_;
  while (IsDigit(Peek())) ++at_;
  const size_t plain_end = at_;
  const bool is_hex = AsciiLower(Peek()) == 'x';
  while ((InWord(Peek()) && (Peek() & 0x80) == 0) || Peek() == '.') {
    const bool exponent = AsciiLower(sql_[at_++]) == 'e' && !is_hex;
    if (exponent && (Peek() == '+' || Peek() == '-') && IsDigit(Peek(1))) ++at_;
  }
  return at_ == plain_end ? Token::kNumber : Token::kOtherNumber;
}

Token::Kind Lexer::ScanDollar() {
  const size_t begin = at_++;
  const bool numbered = IsDigit(Peek());
  while (numbered ? IsDigit(Peek()) : InWord(Peek())) ++at_;
  if (numbered || Peek() != '$') return at_ > begin + 1 ? Token::kParameter : Token::kSymbol;
  const std::string_view tag = sql_.substr(begin, ++at_ - begin);
  const size_t close = sql_.find(tag, at_);
  at_ = close == std::string_view::npos ? sql_.size() : close + tag.size();
  return close == std::string_view::npos ? Token::kUnterminated : Token::kOtherString;
}

std::vector<Token> Tokenize(std::string_view sql, Dialect dialect) {
  std::vector<Token> tokens;
  Lexer lexer(sql, dialect);
  do {
    tokens.push_back(lexer.Next());
  } while (tokens.back().kind != Token::kEnd);
  return tokens;
}

std::optional<int64_t> ParseWholeNumber(std::string_view text) {
  int64_t number = 0;
  const char* last = std::to_address(text.end());
  const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, number);
  return error == std::errc() && end == last ? std::optional(number) : std::nullopt;
}

}  // namespace hayfork
