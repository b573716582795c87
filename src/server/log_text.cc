#include "server/log_text.h"

#include <algorithm>
#include <set>

#include <arrow/type.h>
#include <fmt/format.h>

#include "server/outcome.h"
#include "sql/keywords.h"
#include "sql/lexer.h"

namespace hayfork {
namespace {

/// The words of statements that are not reserved words.
constexpr std::string_view kStatementWords[] = {
    "add",   "alter",  "between", "compact", "copy", "delete", "drop",   "exists", "explain",
    "index", "insert", "key",     "replace", "set",  "update", "upsert", "values", "view"};

/// An error's kind is the first of these that its message holds.
constexpr std::string_view kErrorKinds[] = {
    "Parser Error",     "Binder Error",       "Catalog Error",
    "Conversion Error", "Out of Range Error", "Out of Memory Error",
    "INTERNAL Error",   "syntax error",       "duplicate primary key",
    "duplicate key",    "has NULL in column", "is damaged",
    "does not exist",   "already exists",     "is not supported",
    "read-only",        "took longer",        "not JSON",
    "cancelled",        "Invalid Input Error"};

std::set<std::string> NamesIn(const CatalogSnapshot& catalog) {
  std::set<std::string> names;
  for (const auto& [key, entry] : catalog.entries) {
    names.insert({AsciiLower(entry->name.schema), AsciiLower(entry->name.name)});
    for (const auto& column : entry->columns()->fields()) names.insert(AsciiLower(column->name()));
  }
  return names;
}

bool IsHarmless(const Token& token, const Token& next, const std::set<std::string>& names) {
  if (token.kind == Token::kSymbol) return true;
  if (!token.is_name() || token.Is("TRUE") || token.Is("FALSE")) return false;
  const std::string name = AsciiLower(token.Unquoted());
  if (names.contains(name)) return true;
  const bool is_call = next.Is("(") && token.text.end() == next.text.begin();
  return token.kind == Token::kWord &&
         (is_call || IsReservedWord(name) || std::ranges::count(kStatementWords, name) > 0);
}

}  // namespace

std::string StatementWithoutValues(std::string_view sql, const CatalogSnapshot& catalog) {
  // The log would cut off the rest.
  constexpr size_t kMostBytes = 2048;
  if (sql.empty()) return "";
  const std::set<std::string> names = NamesIn(catalog);
  std::string shape;
  Lexer lexer(sql);
  for (Token token = lexer.Next(); token.kind != Token::kEnd && shape.size() < kMostBytes;) {
    const Token next = lexer.Next();
    shape += IsHarmless(token, next, names) ? token.text : "?";
    if (next.kind != Token::kEnd && token.text.end() != next.text.begin()) shape += ' ';
    token = next;
  }
  return shape;
}

std::string ErrorWithoutValues(const arrow::Status& status) {
  const std::string& message = status.message();
  if (status.IsIOError() || IsRefusal(status)) return message;
  const auto* kind = std::ranges::find_if(
      kErrorKinds, [&](std::string_view each) { return message.find(each) != std::string::npos; });
  return std::string(kind != std::end(kErrorKinds) ? *kind : "withheld; see --log-queries");
}

std::string WarningWithoutValues(std::string_view warning) {
  const auto has = [&](std::string_view text) { return warning.find(text) != std::string::npos; };
  if (!has("\"") || !(has(" line ") || has(" such as \""))) return std::string(warning);
  // A value may hold quotes itself, so everything goes from the first quote to the last value's
  // end. In a warning about a CSV column, that value is followed by its line and its file.
  constexpr std::string_view kPlace = "\" on line ";
  const bool has_place =
      (warning.starts_with("column \"") || warning.starts_with("in column \"")) && has(kPlace);
  const size_t end = warning.rfind(has_place ? kPlace : "\"");
  return fmt::format("{}...{}", warning.substr(0, warning.find('"')), warning.substr(end + 1));
}

}  // namespace hayfork
