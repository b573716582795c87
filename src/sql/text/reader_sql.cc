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

std::string ColumnsOption(std::span<const CsvTarget> columns) {
  std::vector<std::string> entries;
  for (const CsvTarget& column : columns) {
    entries.push_back(TextLiteral(column.name) + ": " + TextLiteral(column.sql_type));
  }
  return fmt::format("columns = {{{}}}", fmt::join(entries, ", "));
}

}  // namespace hayfork
