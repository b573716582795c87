#include "io/lake_table.h"

#include <algorithm>
#include <unordered_set>

#include "base/error.h"
#include "io/glob.h"
#include "io/path.h"

namespace hayfork {
namespace {

constexpr std::string_view kDeltaLog = "_delta_log";
constexpr std::string_view kHudiLog = ".hoodie";

/// Whether an Iceberg table keeps data under this name: in `data/`, or if it was made from a Hive
/// table, in its partitions or at its top.
bool MayHoldIcebergData(std::string_view name) {
  return name == "data" || name.find_first_of("=.") != std::string_view::npos || HasWildcard(name);
}

}  // namespace

arrow::Status LakeTable::Refuse(std::string_view path) const {
  const std::string what = path == folder ? fmt::format("it is a table of {}", format)
                                          : fmt::format("\"{}\" is a table of {}", folder, format);
  return Invalid(
      "cannot read \"{}\" as plain files: {}, whose files still hold deleted and replaced rows; "
      "export the table to Parquet first",
      path, what);
}

std::optional<LakeTable> LakeTableOfEntry(std::string_view folder, std::string_view relative_path,
                                          FileInfo::Type type) {
  const std::string_view name = BaseName(relative_path);
  if (type == FileInfo::kFolder) {
    if (name != kDeltaLog && name != kHudiLog) return std::nullopt;
    return LakeTable{.folder = std::string(ParentPath(JoinPath(folder, relative_path))),
                     .format = name == kDeltaLog ? "Delta Lake" : "Hudi"};
  }
  if (!name.ends_with(".metadata.json") && !name.ends_with(".metadata.json.gz"))
    return std::nullopt;
  const std::string path = JoinPath(folder, relative_path);
  const std::string_view log = ParentPath(path);
  if (BaseName(log) != kIcebergLog || ParentPath(log).empty()) return std::nullopt;
  return LakeTable{.folder = std::string(ParentPath(log)), .format = "Iceberg"};
}

std::vector<std::string> LakeLogsAbove(std::span<const std::string> paths) {
  std::vector<std::string> logs;
  std::unordered_set<std::string_view> seen;
  for (std::string_view path : paths) {
    for (; !ParentPath(path).empty() && seen.insert(path).second; path = ParentPath(path)) {
      logs.push_back(JoinPath(ParentPath(path), kDeltaLog));
      logs.push_back(JoinPath(ParentPath(path), kHudiLog));
      // An unrelated folder of this name may be long to list.
      if (MayHoldIcebergData(BaseName(path)))
        logs.push_back(JoinPath(ParentPath(path), kIcebergLog));
    }
  }
  if (paths.size() > 1) {
    std::ranges::sort(logs);
    logs.erase(std::unique(logs.begin(), logs.end()), logs.end());
  }
  return logs;
}

arrow::Result<std::optional<LakeTable>> ProbeLakeLog(FileSystem& files, const std::string& log,
                                                     IoCounters& counters) {
  const auto entries = files.ListChildren(log, counters);
  if (IsNotFound(entries.status()) || IsAccessDenied(entries.status())) return std::nullopt;
  ARROW_RETURN_NOT_OK(entries);
  std::optional<LakeTable> table =
      LakeTableOfEntry(ParentPath(log), BaseName(log), FileInfo::kFolder);
  for (size_t i = 0; !table && i < entries->size(); ++i) {
    table = LakeTableOfEntry(log, BaseName((*entries)[i].path), FileInfo::kFile);
  }
  return table;
}

}  // namespace hayfork
