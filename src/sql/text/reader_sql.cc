#include "sql/text/reader_sql.h"

#include <vector>

#include <fmt/ranges.h>

namespace hayfork {

std::string FilePattern(const std::string& path) {
  // DuckDB's globs take a backslash for a slash. One that matches nothing is tried as a name.
  if (path.find('\\') != std::string::npos) return TextLiteral(path);
  std::string pattern;
  for (const char c : path) {
    pattern += c == '*' || c == '?' || c == '[' ? std::string{'[', c, ']'} : std::string{c};
  }
  return TextLiteral(pattern);
}

std::string NamingOriginals(const std::string& call, const std::string& column,
                            std::span<const std::pair<std::string, std::string>> copies) {
  if (copies.empty()) return "FROM " + call;
  std::vector<std::string> entries;
  for (const auto& [copy, original] : copies) {
    entries.push_back(TextLiteral(copy) + ": " + TextLiteral(original));
  }
  return fmt::format("SELECT * REPLACE (coalesce(MAP {{{0}}}[{1}], {1}) AS {1}) FROM {2}",
                     fmt::join(entries, ", "), Quote(column, '"'), call);
}

}  // namespace hayfork
