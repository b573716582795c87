#include "core/storage/file_format.h"

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/storage/path.h"

namespace hayfork {
namespace {

/// Returns the text after the last dot, or nothing for a name without one.
std::string_view LastExtension(std::string_view name) {
  const size_t dot = name.rfind('.');
  return dot == std::string_view::npos ? "" : name.substr(dot + 1);
}

bool IsAnyOf(std::string_view name, std::initializer_list<std::string_view> known) {
  return std::ranges::any_of(known, [&](std::string_view each) { return SameName(name, each); });
}

/// Removes a codec's name from the end of a file's name. Writers add it to tell how the pages
/// inside are compressed.
std::string_view WithoutCodec(std::string_view name) {
  const bool has_codec =
      IsAnyOf(LastExtension(name), {"snappy", "sz", "gz", "gzip", "zst", "zstd", "lz4", "lz4raw",
                                    "lz4_raw", "lz4hadoop", "br", "brotli", "lzo"});
  return has_codec ? name.substr(0, name.rfind('.')) : name;
}

bool HasParquetExtension(std::string_view name) {
  return name.ends_with(".parquet") ||
         IsAnyOf(LastExtension(WithoutCodec(name)), {"parquet", "parq", "pq", "pqt"});
}

}  // namespace

bool MayBeParquet(std::string_view name) {
  if (HasParquetExtension(name)) return true;
  if (name.find('.') == std::string_view::npos) {
    // Redshift's UNLOAD writes its prefix and then "manifest".
    return !name.ends_with("manifest") &&
           !IsAnyOf(name, {"README", "LICENSE", "NOTICE", "MANIFEST", "SUCCESS"});
  }
  // Spark numbers the files of a Hive table, as in part-00000-1f0c.c000.
  const std::string_view extension = LastExtension(WithoutCodec(name));
  return name.starts_with("part-") && extension.size() == 4 && extension[0] == 'c' &&
         extension.find_first_not_of("0123456789", 1) == std::string_view::npos;
}

arrow::Result<NamedFormat> FormatNamedBy(std::string_view path, std::string_view remedy) {
  constexpr std::pair<std::string_view, std::string_view> kFormats[] = {
      {".csv", "csv"},     {".tsv", "tsv"},       {".txt", "txt"},
      {".json", "json"},   {".jsonl", "jsonl"},   {".ndjson", "jsonl"},
      {".arrow", "arrow"}, {".feather", "arrow"}, {".ipc", "arrow"}};
  constexpr std::string_view kOthers[] = {
      ".xlsx", ".xls",    ".xlsb",   ".xlsm",    ".ods", ".avro",   ".orc", ".lance", ".vortex",
      ".db",   ".duckdb", ".sqlite", ".sqlite3", ".xml", ".html",   ".pdf", ".yaml",  ".yml",
      ".h5",   ".hdf5",   ".npy",    ".npz",     ".pkl", ".pickle", ".rds", ".sav",   ".dta",
      ".zip",  ".tar",    ".tgz",    ".7z",      ".bz2", ".xz",     ".lz4", ".br",    ".snappy"};
  std::string name = AsciiLower(BaseName(path));
  NamedFormat named{.is_compressed = name.ends_with(".gz") || name.ends_with(".zst")};
  if (HasParquetExtension(name)) return NamedFormat{"parquet", named.is_compressed};
  if (named.is_compressed) name.resize(name.rfind('.'));
  const std::string ending = name.substr(std::min(name.rfind('.'), name.size()));
  if (std::ranges::count(kOthers, ending) > 0) {
    return Invalid("\"{}\": the format {} is not supported; {}", path, ending, remedy);
  }
  for (const auto& [known, format] : kFormats) {
    if (ending == known) named.format = format;
  }
  return named;
}

}  // namespace hayfork
