#include "sql/lane/lookup_text.h"

#include <algorithm>
#include <utility>

#include <arrow/util/utf8.h>

#include "duckdb/lookup/lookup_functions.h"
#include "sql/keywords.h"
#include "sql/parameters.h"
#include "sql/source_resolver.h"

namespace hayfork {
namespace {

/// Whether DuckDB would take the text at all. Nearly all is ASCII, which one pass shows.
bool IsWellFormed(std::string_view sql) {
  uint8_t suspect = 0;
  for (char c : sql) suspect |= static_cast<uint8_t>(c) | static_cast<uint8_t>(c - 1);
  if (suspect < 0x80) return true;
  arrow::util::InitializeUTF8();
  return sql.find('\0') == std::string_view::npos && arrow::util::ValidateUTF8(sql);
}

bool IsAnyOf(const Token& token, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return token.Is(word); });
}

/// Whether a lookup may have a bracket after this name.
bool MayBeCalled(const Token& name) {
  return FindLookupFunction(name.text) != nullptr ||
         IsAnyOf(name, {"count", "sum", "min", "max", "exists", "decimal", "numeric", "varchar",
                        "materialized", "by"});
}

/// Whether the tokens start with the `(a, b) AS (` of a CTE.
bool StartsWithColumnList(std::span<const Token> tokens) {
  const auto close = std::ranges::find_if(tokens, [](const Token& each) { return each.Is(")"); });
  return tokens.end() - close > 2 && close[1].Is("AS") &&
         IsAnyOf(close[2], {"(", "NOT", "MATERIALIZED"});
}

}  // namespace

bool LookupText::Read(std::string_view statement) {
  sql = statement;
  shape.clear();
  arguments.clear();
  ParameterNumbering parameters;
  Lexer lexer(sql);
  Token token = lexer.Next();
  if (!token.Is("SELECT") && !token.Is("WITH") && !token.Is("FROM") && !token.Is("(")) return false;
  // DuckDB reads `=-1` as two tokens, but `!=-1` or `||-1` as one operator and a number.
  const char* after_greedy = nullptr;
  for (Token before; token.kind != Token::kEnd; before = std::exchange(token, lexer.Next())) {
    switch (token.kind) {
      case Token::kParameter: {
        const std::optional<int> place = parameters.PlaceOf(token);
        if (!place) return false;
        arguments.push_back({token, *place});
        shape += '?';
        break;
      }
      case Token::kString:
        if (before.Is("FROM") || before.Is("JOIN")) {
          shape += token.text;
          break;
        }
        [[fallthrough]];
      case Token::kNumber:
        arguments.push_back({token});
        shape += '?';
        break;
      case Token::kSymbol:
        if (std::to_address(token.text.begin()) == after_greedy) {
          if (!before.Is("|") || !token.Is("|")) return false;
          shape.pop_back();
        }
        if (token.text[0] == '!' || token.text[0] == '|')
          after_greedy = std::to_address(token.text.end());
        [[fallthrough]];
      case Token::kWord:
      case Token::kQuotedName:
        shape += token.text;
        break;
      default:
        return false;
    }
    shape += ' ';
  }
  parameter_count = parameters.names().size();
  return IsWellFormed(sql);
}

std::string WhyNoLookup(std::string_view shape) {
  const std::vector<Token> tokens = Tokenize(shape);
  bool has_table = false;
  bool is_ordered = false;
  bool is_selective = false;
  for (size_t i = 0; i + 1 < tokens.size(); ++i) {
    const Token& token = tokens[i];
    const Token& next = tokens[i + 1];
    std::string text(token.text);
    if (token.Is("GROUP")) return "GROUP BY";
    if (IsAnyOf(token, {"HAVING", "UNION", "INTERSECT", "EXCEPT", "QUALIFY", "CASE", "COLLATE",
                        "PIVOT", "UNPIVOT", "DESCRIBE", "SHOW", "SUMMARIZE", "INTO", "LATERAL"}) ||
        (IsAnyOf(token, {"COPY", "DISTINCT"}) && i > 0 && tokens[i - 1].Is("("))) {
      return text;
    }
    if (next.Is("(") && IsFreeName(token) && !MayBeCalled(token) &&
        !StartsWithColumnList(std::span(tokens).subspan(i + 1))) {
      return "a call of " + text;
    }
    // Blanks, which a shape lacks, decide how DuckDB reads runs of other symbols, or of strings.
    if (token.Is("|") && next.text.data() == token.text.data() + 1) {
      ++i;  // They are the two halves of `||`.
      continue;
    }
    if (token.kind == Token::kSymbol &&
        text.find_first_not_of("(),.;*-:[]<>=!") != std::string::npos) {
      return "the operator " + text;
    }
    if ((token.kind == Token::kParameter || token.kind == Token::kString) &&
        next.kind == Token::kParameter) {
      return "one literal follows another";
    }
    if (token.kind == Token::kString && IsDuckFormat(token.Unquoted())) {
      return "it reads a file that is not Parquet";
    }
    has_table |= token.Is("FROM");
    is_ordered |= token.Is("ORDER");
    is_selective |= IsAnyOf(token, {"WHERE", "ON", "min", "max"}) ||
                    (is_ordered && IsAnyOf(token, {"LIMIT", "FETCH"}));
  }
  if (!has_table) return "it reads no table";
  return is_selective ? "" : "it has no condition";
}

}  // namespace hayfork
