#include "cli/format.h"

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/storage/file_format.h"

namespace hayfork {
namespace {

MadeWriter MakeJsonArrayWriter(const WriterContext& context) {
  const auto end = [](int64_t rows) { return rows > 0 ? "\n]\n" : "[]\n"; };
  return MakeJsonWriter(context, {.start = "[\n", .between_rows = ",\n", .end = end});
}

MadeWriter MakeJsonLinesWriter(const WriterContext& context) {
  return MakeJsonWriter(context, {.after_each_row = "\n", .end = [](int64_t) { return ""; }});
}

const std::vector<Format>& AllFormats() {
  static const std::vector<Format> formats = {
      {"table", false, MakeTableWriter},
      {"csv", false, MakeCsvWriter},
      {"spreadsheet", false, MakeSpreadsheetWriter},
      {"json", false, MakeJsonArrayWriter},
      {"jsonl", false, MakeJsonLinesWriter},
      {"arrow", true, MakeArrowWriter},
      {"parquet", true, MakeParquetWriter},
  };
  return formats;
}

}  // namespace

MadeWriter Format::Start(std::shared_ptr<arrow::Schema> schema,
                         const std::shared_ptr<Output>& output, ZoneLookup zone_lookup) const {
  return make_writer({.schema = std::move(schema),
                      .output = output,
                      .zone_lookup = std::move(zone_lookup),
                      .is_terminal = output->is_terminal(),
                      .is_own_file = output->is_new_file()});
}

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
