#include "core/storage/file_format.h"

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/storage/path.h"

namespace hayfork {

arrow::Result<NamedFormat> FormatNamedBy(std::string_view path, std::string_view remedy) {
  constexpr std::pair<std::string_view, std::string_view> kFormats[] = {
      {".csv", "csv"},     {".tsv", "tsv"},      {".txt", "txt"},         {".json", "json"},
      {".jsonl", "jsonl"}, {".ndjson", "jsonl"}, {".parquet", "parquet"}, {".parq", "parquet"},
      {".pq", "parquet"},  {".pqt", "parquet"},  {".arrow", "arrow"},     {".feather", "arrow"},
      {".ipc", "arrow"}};
  constexpr std::string_view kOthers[] = {
      ".xlsx", ".xls",    ".xlsb",   ".xlsm",    ".ods", ".avro",   ".orc", ".lance", ".vortex",
      ".db",   ".duckdb", ".sqlite", ".sqlite3", ".xml", ".html",   ".pdf", ".yaml",  ".yml",
      ".h5",   ".hdf5",   ".npy",    ".npz",     ".pkl", ".pickle", ".rds", ".sav",   ".dta",
      ".zip",  ".tar",    ".tgz",    ".7z",      ".bz2", ".xz",     ".lz4", ".br",    ".snappy"};
  std::string name = AsciiLower(BaseName(path));
  NamedFormat named{.is_compressed = name.ends_with(".gz") || name.ends_with(".zst")};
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
