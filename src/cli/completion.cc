#include "cli/completion.h"

#include <algorithm>
#include <set>

#include "core/base/display.h"
#include "core/base/names.h"
#include "sql/lexer.h"

namespace hayfork {
namespace {

constexpr std::string_view kNamesQuery =
    "SELECT table_name FROM information_schema.tables "
    "UNION SELECT table_schema FROM information_schema.tables "
    "UNION SELECT column_name FROM information_schema.columns";

/// DuckDB's list also has hundreds of rare words, which would drown these.
constexpr std::string_view kKeywords =
    "ADD ALL ALTER ANALYZE AND AS ASC BETWEEN BIGINT BOOLEAN BY CASE CAST COPY CREATE CROSS DATE "
    "DEALLOCATE DECIMAL DEFAULT DELETE DESC DESCRIBE DISTINCT DOUBLE DROP ELSE END EXCEPT EXECUTE "
    "EXISTS EXPLAIN FALSE FROM FULL GROUP HAVING ILIKE IN INDEX INDEXES INNER INSERT INTEGER "
    "INTERSECT INTERVAL INTO IS JOIN KEY LEFT LIKE LIMIT NOT NULL OFFSET ON OR ORDER OVER "
    "PARTITION PREPARE PRIMARY QUALIFY REPLACE RESET RIGHT SELECT SET SHOW TABLE TABLES THEN "
    "TIMESTAMP TRUE TRUNCATE UNION UNIQUE UPDATE UPSERT USING VALUES VARCHAR VIEW WHEN WHERE "
    "WINDOW WITH";

bool StartsWith(std::string_view text, std::string_view start) {
  return SameName(text.substr(0, start.size()), start);
}

/// The first column of a query. Completion offers less when it fails.
std::vector<std::string> Strings(Session& session, std::string_view query) {
  std::vector<std::string> strings;
  auto result = session.Sql(query);
  while (result.ok() && result->NextRow().ValueOr(false)) {
    if (const auto text = result->GetString(0); text.ok()) strings.emplace_back(*text);
  }
  return strings;
}

}  // namespace

std::string_view WordToComplete(std::string_view line) {
  if (line.starts_with('.') && line.find(' ') == std::string_view::npos) return line;
  const std::vector<Token> tokens = Tokenize(line);
  if (tokens.size() < 2) return {};
  const Token& last = tokens[tokens.size() - 2];
  const bool open_name = last.kind == Token::kUnterminated && last.text.starts_with('"');
  const bool at_end = last.text.end() == line.end();
  return at_end && (last.kind == Token::kWord || open_name) ? last.text : std::string_view();
}

std::vector<std::string> CompleteSql(Session& session, std::string_view word) {
  const bool quoted = word.starts_with('"');
  const auto reserved = Strings(
      session, "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category = 'reserved'");
  std::set<std::string> found;
  for (const std::string& name : Strings(session, kNamesQuery)) {
    if (!StartsWith(name, word.substr(quoted ? 1 : 0)) || ForDisplay(name).text != name) continue;
    const Token token = Lexer(name).Next();
    const bool bare = !quoted && token.kind == Token::kWord && token.text == name &&
                      std::ranges::count(reserved, AsciiLower(name)) == 0;
    found.insert(bare ? name : Quote(name, '"'));
  }
  if (found.empty() && !word.empty()) {
    const bool lower = AsciiLower(word) == word;
    for (const Token& keyword : Tokenize(kKeywords)) {
      if (!StartsWith(keyword.text, word)) continue;
      found.insert(lower ? AsciiLower(keyword.text) : std::string(keyword.text));
    }
  }
  return {found.begin(), found.end()};
}

}  // namespace hayfork
