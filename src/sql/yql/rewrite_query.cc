#include "sql/yql/rewrite_query.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "core/base/error.h"
#include "sql/keywords.h"
#include "sql/parse/token_reader.h"
#include "sql/yql/meanings.h"

namespace hayfork {
namespace {

/// YQL's binary operators that bind more tightly than a comparison, each with its precedence.
constexpr std::pair<std::string_view, int> kYqlOperators[] = {
    {"||", 4}, {"**", 4}, {"//", 3}, {"??", 1}, {"*", 3}, {"/", 3},  {"%", 3},
    {"+", 2},  {"-", 2},  {"|", 0},  {"&", 0},  {"^", 0}, {"<<", 0}, {">>", 0}};
constexpr int kOperandPrecedence = 5;
constexpr int kMostYqlNesting = 200;

/// Reads the tokens from left to right. Each function that returns text takes the tokens for it,
/// and leaves the blanks before the first to its caller. After an error they go on, and return
/// anything.
class QueryRewriter {
 public:
  explicit QueryRewriter(std::string_view yql) : tokens_(Tokenize(yql, Dialect::kYql)) {}

  arrow::Result<std::string> Rewrite() && {
    if (std::ranges::count(tokens_, kAnsiLexerComment, &Token::text) > 0) {
      return Invalid("{} is not supported; remove it, and quote names with backticks",
                     kAnsiLexerComment);
    }
    std::string text;
    // Only the query of a definition has expressions.
    if (Is({"CREATE", "ALTER", "SET"})) {
      for (int depth = 0; Peek().kind != Token::kEnd && !(depth == 0 && Is({"AS"}));) {
        depth += BracketStep(Peek());
        text += Take();
      }
    }
    while (Peek().kind != Token::kEnd) {
      text += Until({});
      if (Peek().kind != Token::kEnd) text += Take();
    }
    ARROW_RETURN_NOT_OK(status_);
    return text;
  }

 private:
  using Words = TokenReader::Words;

  const Token& Peek(ptrdiff_t ahead = 0) const {
    const size_t place = at_ + ahead;
    return place < tokens_.size() ? tokens_[place] : tokens_.back();
  }
  bool Is(Words words, ptrdiff_t ahead = 0) const {
    return std::ranges::any_of(words, [&](std::string_view word) { return Peek(ahead).Is(word); });
  }
  bool TouchesNext() const { return Peek().text.end() == Peek(1).text.begin(); }
  bool AtClose() const { return Peek().kind == Token::kEnd || BracketStep(Peek()) < 0; }

  /// What separates the next token from the one before, with a space in place of any comment.
  std::string Blanks() const {
    if (at_ == 0 || Peek().kind == Token::kEnd) return "";
    const std::string blanks(Peek(-1).text.end(), Peek().text.begin());
    return blanks.find_first_of("-/") == std::string::npos ? blanks : " ";
  }
  std::string TakeBare() {
    const std::string_view text = Peek().text;
    at_ += Peek().kind == Token::kEnd ? 0 : 1;
    return std::string(text);
  }
  /// Takes `count` tokens as they are, each with its blanks.
  std::string Take(int count = 1) {
    std::string text;
    while (count-- > 0) {
      text += Blanks();
      text += TakeBare();
    }
    return text;
  }
  void Refuse(const arrow::Status& why) {
    if (status_.ok()) status_ = why;
    at_ = tokens_.size() - 1;
  }

  /// Takes all up to one of `stops`, or to the end of the brackets, with its leading blanks.
  std::string Until(Words stops) {
    if (++depth_ > kMostYqlNesting) Refuse(Invalid("the statement is nested too deeply"));
    std::string text;
    while (!AtClose() && !(Is(stops) && !(Is({"FROM"}) && Is({"DISTINCT"}, -1))) &&
           !AtFrame(stops)) {
      text += Piece();
    }
    --depth_;
    return text;
  }

  /// Whether a window's frame begins here, and ends a list of sort keys.
  bool AtFrame(Words stops) const {
    return std::ranges::count(stops, "NULLS") > 0 && Is({"ROWS", "RANGE", "GROUPS"}) &&
           (Is({"BETWEEN", "UNBOUNDED", "CURRENT"}, 1) || Peek(1).kind == Token::kNumber);
  }

  /// Takes a clause, an expression without comparisons, or else one token.
  std::string Piece() {
    if (Is({"SELECT"})) return SelectList();
    if (Is({"ORDER"}) && Is({"BY"}, 1)) return SortKeys();
    if (Is({"INTO"})) return WriteTarget();
    if (Is({"IN"}) && Is({"("}, 1)) return InList();
    if (Is({"UNION"})) {
      const std::string words = Take(Is({"ALL", "DISTINCT"}, 1) ? 2 : 1);
      return Is({"BY"}) ? words : words + " BY NAME ";
    }
    if (Is({"INTERSECT", "EXCEPT", "TABLESAMPLE"}) || (Is({"EXCLUSION"}) && Is({"JOIN"}, 1))) {
      Refuse(Invalid("{} is not supported in the yql dialect", AsciiUpper(Peek().text)));
    } else if (Is({"/", "^"})) {
      Refuse(Invalid("syntax error: put the operands of {} in brackets", Peek().text));
    }
    if (!AtOperand(0)) return Take();
    const bool is_negated = Is({"NOT"}, -1) && !Is({"IS"}, -2);
    std::string text = Blanks();
    text += Operation(0);
    if (is_negated && (Is({"IS", "ISNULL", "NOTNULL"}) || coalesce_end_ == at_)) {
      Refuse(Invalid(
          "NOT binds more tightly than IS and ?? in YQL; add brackets to say which is meant"));
    }
    return text;
  }

  /// Names each column that has no name as YDB does, which UNION and INSERT go by.
  std::string SelectList() {
    std::string text = Take(Is({"DISTINCT", "ALL"}, 1) ? 2 : 1);
    if (Is({"ON"})) {
      text += Take() + " ";
      text += Group();
    }
    for (int column = 0;; ++column) {
      const size_t begin = at_;
      text += Until({",", ";", "FROM", "WHERE", "GROUP", "HAVING", "WINDOW", "QUALIFY", "ORDER",
                     "LIMIT", "OFFSET", "UNION", "INTERSECT", "EXCEPT", "ON", "RETURNING"});
      if (LacksName({&tokens_[begin], at_ - begin})) text += fmt::format(" AS column{} ", column);
      if (!Is({","})) return text;
      text += Take();
    }
  }

  static bool LacksName(std::span<const Token> item) {
    if (item.empty() || item[0].Is("*") || item[0].Is("COLUMNS")) return false;
    for (size_t i = 1; i < item.size(); ++i) {
      if (item[i - 1].Is(".") && item[i].Is("*")) return false;
    }
    const auto is_name = [](const Token& token) {
      return token.kind == Token::kQuotedName ||
             (token.kind == Token::kWord && !IsReservedWord(token.text));
    };
    if (item.size() == 1) return !is_name(item[0]);
    const Token& last = item.back();
    const Token& before = item[item.size() - 2];
    if (before.Is("AS") || item[1].Is(":")) return false;
    if (std::ranges::all_of(item,
                            [&](const Token& each) { return is_name(each) || each.Is("."); })) {
      return false;
    }
    // A name after a whole expression is its alias, unless it is a string's suffix.
    if (before.kind == Token::kString && before.text.end() == last.text.begin()) return true;
    const bool ends_value = before.kind == Token::kWord
                                ? (is_name(before) && !before.Is("OVER")) || IsValueWord(before)
                                : before.kind != Token::kSymbol || BracketStep(before) < 0;
    return !(is_name(last) && ends_value);
  }

  static bool IsValueWord(const Token& token) {
    return token.Is("NULL") || token.Is("TRUE") || token.Is("FALSE") || token.Is("END");
  }

  /// NULL is the least value, and a sorted window's frame ends at its own row, not at its equals.
  std::string SortKeys() {
    const bool in_window = in_window_;
    std::string text = Take(2);
    while (true) {
      text += Until({",", ";", "NULLS", "LIMIT", "OFFSET", "FETCH", "UNION", "ON", "RETURNING"});
      text += Is({"NULLS"}) ? Take(2) : Is({"DESC", ","}, -1) ? "" : " NULLS FIRST ";
      if (!Is({","})) break;
      text += Take();
    }
    if (in_window && AtClose()) text += " ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW";
    return text;
  }

  /// A query without a list of columns fills the table's columns by name.
  std::string WriteTarget() {
    std::string text = Take(2);
    while (Is({"."})) text += Take(2);
    ptrdiff_t source = 0;
    while (Is({"("}, source)) ++source;
    if (Is({"SELECT", "WITH", "FROM"}, source)) return text + " BY NAME ";
    writes_rows_ = true;
    return text;
  }

  /// A NULL among the items matches nothing, and does not make the result NULL.
  std::string InList() {
    const bool is_negated = Is({"NOT"}, -1);
    const bool is_query = Is({"SELECT", "WITH", "FROM"}, 2);
    bool may_be_null = false;
    ptrdiff_t depth = 1;
    for (ptrdiff_t i = 2; !is_query && depth > 0 && Peek(i).kind != Token::kEnd; ++i) {
      const Token& token = Peek(i);
      const bool is_literal = Peek(i - 1).kind == Token::kString || Is({"TRUE", "FALSE"}, i) ||
                              (Is({"("}, i + 1) && Peek(i + 2).kind == Token::kString);
      may_be_null |=
          depth == 1 &&
          (token.kind == Token::kParameter ? is_negated : token.is_name() && !is_literal);
      depth += BracketStep(token);
    }
    std::string text = Take();
    text += Blanks();
    const bool was_list = std::exchange(in_list_, !is_query);
    const std::string items = Group();
    in_list_ = was_list;
    if (is_query) return fmt::format("{}(SELECT * FROM {} WHERE #1 IS NOT NULL)", text, items);
    if (!may_be_null || !items.ends_with(')')) return text + items;
    return fmt::format("{} list_filter([{}], lambda yql_: yql_ IS NOT NULL)", text,
                       std::string_view(items).substr(1, items.size() - 2));
  }

  bool AtOperand(ptrdiff_t ahead) const {
    while (Is({"-", "+", "~"}, ahead)) ++ahead;
    const Token& token = Peek(ahead);
    if (token.kind == Token::kSymbol) return BracketStep(token) > 0 || token.Is("#");
    if (token.kind != Token::kWord) return token.kind != Token::kEnd;
    if (Is({"CASE", "CAST", "TRY_CAST", "NULL", "TRUE", "FALSE"}, ahead)) return true;
    if (Is({"LEFT", "RIGHT", "MAP", "ROW"}, ahead)) return Is({"("}, ahead + 1);
    return !IsReservedWord(token.text) && !Is({"BETWEEN", "ESCAPE", "SET", "VALUES"}, ahead);
  }

  /// The binary operator of this precedence that comes next, or "".
  std::string_view NextOperator(int precedence) const {
    const Token& token = Peek();
    if (token.kind != Token::kSymbol && token.kind != Token::kParameter) return "";
    // The lexer splits an operator that repeats a character, apart from the shifts.
    const bool is_pair = TouchesNext() && Peek(1).text == token.text && !token.Is("+");
    const std::string_view symbol(token.text.data(), token.text.size() * (is_pair ? 2 : 1));
    const bool is_known = std::ranges::count(kYqlOperators, std::pair(symbol, precedence)) > 0;
    return is_known && AtOperand(is_pair ? 2 : 1) ? symbol : "";
  }

  std::string Operation(int precedence) {
    if (precedence == kOperandPrecedence) return Operand();
    std::string left = Operation(precedence + 1);
    for (bool is_first = true; !NextOperator(precedence).empty(); is_first = false) {
      const std::string_view symbol = NextOperator(precedence);
      std::string between = Take(symbol.size() == Peek().text.size() ? 1 : 2);
      between += Blanks();
      const std::string right = Operation(precedence + 1);
      // Only the first two terms of a sum can be Dates, so a long sum stays short.
      const bool is_later_term = !is_first && (symbol == "+" || symbol == "-");
      if (auto meant = is_later_term ? std::nullopt : YqlOperator(left, symbol, right)) {
        left = *std::move(meant);
      } else {
        left.append(between).append(right);
      }
      if (symbol == "??") coalesce_end_ = at_;
    }
    return left;
  }

  std::string Operand() {
    std::string signs;
    while (Is({"-", "+", "~", "#"})) {
      signs += TakeBare();
      signs += Blanks();
    }
    std::string text = Atom(static_cast<ptrdiff_t>(!signs.empty()));
    while (true) {
      if (Is({".", "::"})) {
        const bool is_type = Is({"::"});
        text += Take(2);
        if (Is({"("})) text += Group();
        while (is_type && Is({"["})) text += Group();
      } else if (Is({"AT"}) && Is({"TIME"}, 1)) {
        text += Take(4);
      } else if (Is({"["})) {
        text = Subscript(text);
      } else {
        return signs + text;
      }
    }
  }

  /// Takes an operand without its signs. `signs` says how many tokens before it are signs.
  std::string Atom(ptrdiff_t signs) {
    const Token& token = Peek();
    if (BracketStep(token) > 0) return Group();
    if (token.kind == Token::kNumber) return Number(signs);
    if (token.kind == Token::kString && TouchesNext() && Peek(1).kind == Token::kWord) {
      if (!Is({"u", "s", "j"}, 1)) {
        Refuse(Invalid("a string with the suffix {} is not supported", Peek(1).text));
      }
      return std::string(TakeBare()).append(Take());
    }
    if (Is({"CASE"})) {
      std::string text = TakeBare();
      text += Until({"END"});
      return text + (Is({"END"}) ? Take() : "");
    }
    if (Is({"CAST", "TRY_CAST"}) && Is({"("}, 1)) return Cast();
    if (token.is_name() && Is({"("}, 1)) return Call();
    // DuckDB's own literals: DATE '2026-03-01' and INTERVAL 1 DAY.
    const bool is_typed = Is({"DATE", "TIME", "TIMESTAMP", "TIMESTAMPTZ", "INTERVAL"}) &&
                          (Peek(1).kind == Token::kString || Peek(1).kind == Token::kNumber);
    std::string text = TakeBare();
    if (is_typed)
      text += Take(token.Is("INTERVAL") && Peek(1).kind == Token::kWord && AtOperand(1) ? 2 : 1);
    return text;
  }

  /// A number with a point is a Double. One that is only compared or stored keeps all its digits,
  /// for the sake of Decimal columns.
  std::string Number(ptrdiff_t signs) {
    const bool is_listed =
        (writes_rows_ || in_list_) && Is({"(", ","}, -1 - signs) && Is({",", ")"}, 1);
    const bool is_compared =
        Is({"=", "==", "<>", "!=", "<", "<=", ">", ">=", "BETWEEN", "AND"}, -1 - signs) &&
        !Is({"+", "-", "*", "/", "%"}, 1);
    const std::string digits = TakeBare();
    return is_listed || is_compared || digits.find('.') == std::string::npos ? digits
                                                                             : digits + "e0";
  }

  std::string Group() {
    const bool was_window = std::exchange(
        in_window_, (Is({"OVER"}, -1) || Is({"AS"}, -1)) && Is({"PARTITION", "ORDER"}, 1));
    std::string text = TakeBare();
    text += Until({});
    in_window_ = was_window;
    return text + Take();
  }

  std::string Subscript(const std::string& container) {
    if (Peek(1).kind == Token::kString) return container + Group();
    TakeBare();
    const std::string index = Until({":"});
    if (!Is({"]"})) {  // DuckDB's slice
      const std::string rest = Until({});
      return fmt::format("{}[{}{}{}", container, index, rest, Take());
    }
    TakeBare();
    return YqlSubscript(container, index);
  }

  std::string Cast() {
    const bool is_yql = Is({"CAST"});
    Take(2);
    const std::string value = Until({"AS"});
    if (!Is({"AS"})) Refuse(Invalid("syntax error: CAST needs AS and a type"));
    TakeBare();
    std::string type = TakeBare();
    for (int depth = 0; Peek().kind != Token::kEnd && (depth += BracketStep(Peek())) >= 0;) {
      type += Take();
    }
    if (!Is({")"})) Refuse(Invalid("syntax error: the brackets of a CAST are not closed"));
    TakeBare();
    return is_yql ? YqlCast(value, type) : fmt::format("TRY_CAST({} AS {})", value, type);
  }

  std::string Call() {
    const Token& name = Peek();
    std::string text = TakeBare();
    text += Take();
    const bool was_window = std::exchange(in_window_, false);
    std::vector<std::string> arguments;
    while (!AtClose()) {
      text += arguments.emplace_back(Until({","}));
      if (Is({","})) text += Take();
    }
    in_window_ = was_window;
    const bool is_closed = Is({")"});
    text += Take();
    std::string window;
    // YQL has IGNORE NULLS after the brackets, and DuckDB inside them.
    if (Is({"IGNORE", "RESPECT"}) && Is({"NULLS"}, 1)) text.insert(text.size() - 1, " " + Take(2));
    while ((Is({"FILTER"}) && Is({"("}, 1)) || Is({"OVER"})) {
      window += " " + TakeBare() + " ";
      window += Is({"("}) ? Group() : TakeBare();
    }
    if (name.kind != Token::kWord || !is_closed) return text + window;
    const auto meant = YqlFunction(name.text, arguments, window);
    if (!meant.ok()) Refuse(meant.status());
    return meant.ValueOr(std::nullopt).value_or(text + window);
  }

  const std::vector<Token> tokens_;
  size_t at_ = 0;
  int depth_ = 0;
  /// The innermost brackets hold a window's definition.
  bool in_window_ = false;
  bool in_list_ = false;
  bool writes_rows_ = false;
  /// Where the last `??` operation ended.
  size_t coalesce_end_ = 0;
  arrow::Status status_;
};

}  // namespace

arrow::Result<std::string> WithYqlMeanings(std::string_view yql) {
  return QueryRewriter(yql).Rewrite();
}

}  // namespace hayfork
