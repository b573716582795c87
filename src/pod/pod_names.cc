#include "pod/pod_names.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/predicate/field.h"
#include "sql/lexer.h"

namespace hayfork {
namespace {

struct Part {
  std::string name;
  bool quoted = false;
};

/// Splits at each `separator` outside double quotes. Empty if a part is empty or badly quoted.
std::vector<Part> Split(std::string_view text, char separator) {
  std::vector<Part> parts;
  while (true) {
    text = TrimBlanks(text);
    Part part;
    if (text.starts_with('"')) {
      const Token token = Lexer(text).Next();
      if (token.kind != Token::kQuotedName) return {};
      part = {token.Unquoted(), true};
      text = TrimBlanks(text.substr(token.text.size()));
    } else {
      const size_t end = std::min(text.find(separator), text.size());
      part.name = TrimBlanks(text.substr(0, end));
      text.remove_prefix(end);
    }
    if (part.name.empty()) return {};
    parts.push_back(std::move(part));
    if (text.empty()) return parts;
    if (text.front() != separator) return {};
    text.remove_prefix(1);
  }
}

}  // namespace

std::string_view TrimBlanks(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

std::string PodName::ToString() const { return schema.empty() ? table : schema + "." + table; }

std::string PodName::ToSql() const {
  return (schema.empty() ? "" : Quote(schema, '"') + ".") + Quote(table, '"');
}

arrow::Result<PodName> ParsePodName(std::string_view text) {
  std::vector<Part> parts = Split(text, '.');
  if (parts.empty() || parts.size() > 2) {
    return Invalid("\"{}\" is not a name; write table or schema.table", text);
  }
  for (Part& part : parts) {
    if (!part.quoted) part.name = AsciiLower(part.name);
  }
  return PodName{.schema = parts.size() == 2 ? parts.front().name : "", .table = parts.back().name};
}

arrow::Result<std::vector<std::string>> ParseColumnReference(std::string_view text) {
  std::string_view list = TrimBlanks(text);
  const bool opens = list.starts_with('(');
  const bool closes = opens && list.ends_with(')');
  if (closes) list = list.substr(1, list.size() - 2);
  std::vector<std::string> columns;
  if (list.find('[') != std::string_view::npos || list.find("\".") != std::string_view::npos) {
    columns = SplitFieldList(list);
  } else {
    for (Part& part : Split(list, ',')) columns.push_back(std::move(part.name));
  }
  if (columns.empty() || opens != closes) {
    return Invalid("\"{}\" is not a column or a list of columns, such as id or (a, b)", text);
  }
  return columns;
}

arrow::Result<std::string> SingleQuery(std::string_view sql) {
  std::vector<Token> tokens = Tokenize(sql);
  while (!tokens.empty() && (tokens.back().kind == Token::kEnd || tokens.back().Is(";"))) {
    tokens.pop_back();
  }
  if (tokens.empty()) return Invalid("the query is empty");
  int depth = 0;
  for (const Token& token : tokens) {
    if (token.kind == Token::kUnterminated) return Invalid("a quote or comment is never closed");
    if (token.Is(";")) return Invalid("expected one query, but found several statements");
    depth += static_cast<int>(token.Is("(")) - static_cast<int>(token.Is(")"));
    if (depth < 0) break;
  }
  if (depth != 0) return Invalid("the query's parentheses do not match");
  return std::string(tokens.front().text.begin(), tokens.back().text.end());
}

}  // namespace hayfork
