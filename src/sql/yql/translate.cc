#include "sql/yql/translate.h"

#include <utility>

#include "core/base/error.h"
#include "sql/parse/token_reader.h"
#include "sql/yql/literals.h"
#include "sql/yql/rewrite_query.h"
#include "sql/yql/type_names.h"

namespace hayfork {
namespace {

constexpr std::pair<std::string_view, std::string_view> kYqlFunctions[] = {
    {"StartsWith", "starts_with"},
    {"EndsWith", "ends_with"},
    {"String::StartsWith", "starts_with"},
    {"String::EndsWith", "ends_with"},
    {"String::Contains", "contains"}};

/// Copies a statement, with other text for some of its tokens.
class Respeller {
 public:
  Respeller(std::string_view text, Dialect dialect)
      : tokens_(Tokenize(text, dialect)), is_type_(FindTypeNames(tokens_)), rest_(text) {}

  bool AtEnd() const { return Peek().kind == Token::kEnd; }
  /// Returns a token, or a kEnd for a position before the first or after the last.
  const Token& Peek(ptrdiff_t ahead = 0) const {
    const size_t place = at_ + ahead;
    return place < tokens_.size() ? tokens_[place] : tokens_.back();
  }
  const Token& first() const { return tokens_.front(); }
  bool IsAny(ptrdiff_t ahead, TokenReader::Words words) const {
    return std::ranges::any_of(words, [&](std::string_view word) { return Peek(ahead).Is(word); });
  }
  bool AtType() const { return is_type_[at_]; }
  /// Whether the next token follows this one with nothing between.
  bool Touches() const { return Peek().text.end() == Peek(1).text.begin(); }

  void Keep() { ++at_; }
  /// Puts `text` in place of `count` tokens.
  void Put(std::string_view text, ptrdiff_t count = 1) {
    copy_.append(rest_.begin(), Peek().text.begin());
    // It must not become one token with the one before, as `e'x'` would.
    if (!copy_.empty() && std::string_view(" \t\r\n(.[-").find(copy_.back()) == std::string::npos &&
        !text.empty()) {
      copy_ += ' ';
    }
    copy_ += text;
    rest_ = {Peek(count - 1).text.end(), rest_.end()};
    at_ += count;
  }

  std::string Finish() && { return std::move(copy_.append(rest_)); }

 private:
  const std::vector<Token> tokens_;
  const std::vector<bool> is_type_;
  size_t at_ = 0;
  std::string copy_;
  std::string_view rest_;
};

class YqlReader {
 public:
  explicit YqlReader(std::string_view yql) : text_(yql, Dialect::kYql) {}

  arrow::Result<std::string> Translate() && {
    while (!text_.AtEnd()) ARROW_RETURN_NOT_OK(TakeToken());
    return std::move(text_).Finish();
  }

 private:
  arrow::Status TakeToken() {
    const Token& token = text_.Peek();
    if (token.kind == Token::kWord) return TakeWord();
    if (token.kind == Token::kString) return TakeString();
    if (token.kind == Token::kUnterminated) {
      return Invalid("syntax error: the quote or comment that starts at {:.40} never ends",
                     token.text);
    }
    if (token.kind == Token::kQuotedName) {
      ARROW_ASSIGN_OR_RAISE(const std::string name, UnescapeYql(token.text));
      text_.Put(Quote(name, '"'));
    } else if (token.kind == Token::kOtherNumber) {
      ARROW_ASSIGN_OR_RAISE(const std::string number,
                            NumberLiteral(token.text, TypeMatters(), text_.IsAny(-1, {"-"})));
      text_.Put(number);
    } else {
      FollowBrackets();
      text_.Keep();
    }
    return arrow::Status::OK();
  }

  void FollowBrackets() {
    const int step = BracketStep(text_.Peek());
    if (step < 0 && !lists_values_.empty()) lists_values_.pop_back();
    if (step <= 0) return;
    const Token& verb = text_.first();
    in_rows_ |= lists_values_.empty() && text_.IsAny(-1, {"VALUES"}) &&
                (verb.Is("INSERT") || verb.Is("UPSERT") || verb.Is("REPLACE"));
    lists_values_.push_back(text_.IsAny(-1, {"IN"}) || (in_rows_ && lists_values_.empty()));
  }

  /// Whether the next number needs a cast to its type. One that is only compared or stored does
  /// not, which keeps the fast paths of lookups and inserts open.
  bool TypeMatters() const {
    if (!lists_values_.empty() && lists_values_.back() && text_.IsAny(-1, {"(", ","})) {
      return !text_.IsAny(1, {",", ")"});
    }
    return !text_.IsAny(-1, {"=", "==", "<>", "!=", "<", "<=", ">", ">=", "LIMIT"}) ||
           !(text_.Peek(1).kind == Token::kEnd || text_.IsAny(1, {";", "AND", "OR", "LIMIT"}));
  }

  arrow::Status TakeString() {
    ARROW_ASSIGN_OR_RAISE(const std::string text, UnescapeYql(text_.Peek().text));
    const bool has_suffix = text_.Touches() && text_.IsAny(1, {"u", "s", "j"});
    ARROW_ASSIGN_OR_RAISE(
        const std::string literal,
        TypedLiteral(has_suffix && text_.Peek(1).Is("j") ? "JSON" : "VARCHAR", text));
    text_.Put(literal, has_suffix ? 2 : 1);
    return arrow::Status::OK();
  }

  arrow::Status TakeWord() {
    const std::string_view word = text_.Peek().text;
    const bool is_call = text_.Peek(1).Is("(") && !text_.Peek(-1).Is(".");
    const bool in_module = text_.Peek(1).Is("::") && text_.Peek(3).Is("(") &&
                           DuckTypeName(text_.Peek(2).text, Dialect::kYql).empty();
    const std::string_view type =
        is_call || text_.AtType() ? DuckTypeName(word, Dialect::kYql) : "";
    if (text_.AtType() && !type.empty()) {
      const bool is_optional = text_.Touches() && text_.Peek(1).text == "?";
      text_.Put(type, is_optional ? 2 : 1);
      return arrow::Status::OK();
    }
    if (!type.empty() && text_.Peek(2).kind == Token::kString) return TakeTypedLiteral(type);
    if (is_call || in_module) {
      const std::string name =
          is_call ? std::string(word) : fmt::format("{}::{}", word, text_.Peek(2).text);
      for (const auto& [yql, duck] : kYqlFunctions) {
        if (!SameName(name, yql)) continue;
        text_.Put(duck, is_call ? 1 : 3);
        return arrow::Status::OK();
      }
      if (in_module && text_.IsAny(0, {"String", "Unicode", "DateTime", "Math", "Re2", "Yson"})) {
        return Invalid("{} is not supported; DuckDB's functions work in this dialect too", name);
      }
    }
    text_.Keep();
    return arrow::Status::OK();
  }

  arrow::Status TakeTypedLiteral(std::string_view duck_type) {
    std::string type(duck_type);
    ptrdiff_t close = 3;
    if (type == "DECIMAL") {
      if (!text_.Peek(3).Is(",") || text_.Peek(4).kind != Token::kNumber ||
          !text_.Peek(5).Is(",") || text_.Peek(6).kind != Token::kNumber) {
        return Invalid("Decimal takes text, a precision and a scale: Decimal(\"9.50\", 10, 2)");
      }
      type += fmt::format("({},{})", text_.Peek(4).text, text_.Peek(6).text);
      close = 7;
    }
    if (!text_.Peek(close).Is(")")) {
      return Invalid("{} takes one string; for an expression, use CAST", text_.Peek().text);
    }
    ARROW_ASSIGN_OR_RAISE(std::string text, UnescapeYql(text_.Peek(2).text));
    ARROW_ASSIGN_OR_RAISE(const std::string literal, TypedLiteral(type, std::move(text)));
    text_.Put(literal, close + 1);
    return arrow::Status::OK();
  }

  Respeller text_;
  /// For each open bracket, whether it is that of IN or of a row to insert.
  std::vector<bool> lists_values_;
  bool in_rows_ = false;
};

}  // namespace

arrow::Result<std::string> FromYql(std::string_view yql) {
  ARROW_ASSIGN_OR_RAISE(const std::string meant, WithYqlMeanings(yql));
  return YqlReader(meant).Translate();
}

std::string ToYql(std::string_view sql) {
  Respeller text(sql, Dialect::kDuckDb);
  while (!text.AtEnd()) {
    const Token& token = text.Peek();
    if (token.kind == Token::kQuotedName || token.kind == Token::kString) {
      text.Put(EscapeYql(token.Unquoted(), token.kind == Token::kString ? '\'' : '`'));
    } else if (text.AtType() && !YqlTypeName(token.text).empty()) {
      text.Put(YqlTypeName(token.text));
    } else {
      text.Keep();
    }
  }
  return std::move(text).Finish();
}

}  // namespace hayfork
