#include "cli/format.h"

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/storage/file_format.h"

namespace hayfork {
namespace {

const std::vector<Format>& AllFormats() {
  static const std::vector<Format> formats = {
      {"table", false, MakeTableWriter},
      {"csv", false, MakeCsvWriter},
      {"spreadsheet", false, MakeSpreadsheetWriter},
      {"json", false, MakeJsonWriter},
      {"jsonl", false, MakeJsonLinesWriter},
      {"arrow", true, MakeArrowWriter},
      {"parquet", true, MakeParquetWriter},
  };
  return formats;
}

}  // namespace

std::vector<std::string> FormatNames() {
  std::vector<std::string> names;
  for (const Format& format : AllFormats()) names.emplace_back(format.name);
  return names;
}

arrow::Result<const Format*> FindFormat(std::string_view name) {
  for (const Format& format : AllFormats()) {
    if (SameName(format.name, name)) return &format;
  }
  return Invalid("there is no format \"{}\"; the formats are {}", name,
                 fmt::join(FormatNames(), ", "));
}

arrow::Result<const Format*> FormatForPath(std::string_view path) {
  ARROW_ASSIGN_OR_RAISE(const NamedFormat named, FormatNamedBy(path, "choose one with --format"));
  if (named.is_compressed || named.format == "tsv") {
    return Invalid("\"{}\": --output writes neither TSV nor compressed files; use COPY ... TO",
                   path);
  }
  return FindFormat(named.format.empty() || named.format == "txt" ? "table" : named.format);
}

}  // namespace hayfork
