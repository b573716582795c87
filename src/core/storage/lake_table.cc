#include "core/storage/lake_table.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>
#include <unordered_set>

#include "core/base/error.h"
#include "core/storage/glob.h"
#include "core/storage/object_store/schemes.h"
#include "core/storage/path.h"

namespace hayfork {
namespace {

constexpr std::string_view kDeltaLog = "_delta_log";
constexpr std::string_view kHudiLog = ".hoodie";
constexpr std::string_view kSparkStreamLog = "_spark_metadata";
constexpr std::string_view kHiveFormat = "Hive ACID";
constexpr std::string_view kDuckLakeFormat = "DuckLake";

/// Whether `name` matches a shell pattern in which `#` stands for a digit, and `%` for a hex digit.
bool HasShape(std::string_view name, std::string_view shape) {
  std::string pattern;
  for (const char c : shape) {
    if (c == '#' || c == '%') {
      pattern += c == '#' ? "[0-9]" : "[0-9a-f]";
    } else {
      pattern += c;
    }
  }
  return fnmatch(pattern.c_str(), std::string(name).c_str(), 0) == 0;
}

bool HoldsUuid(std::string_view name) {
  return HasShape(name, "*%%%%%%%%-%%%%-%%%%-%%%%-%%%%%%%%%%%%*");
}

/// Whether `name` is `stem` and then a number.
bool IsNumbered(std::string_view name, std::string_view stem) {
  return name.starts_with(stem) && name.size() > stem.size() &&
         name.find_first_not_of("0123456789", stem.size()) == std::string_view::npos;
}

/// Hive pads its write ids to seven digits, which tells them from years and dates.
bool IsHiveTransaction(std::string_view name) {
  if (name.starts_with("base_"))
    return HasShape(name, "base_0######") || HasShape(name, "base_#######_v#######*");
  if (name.starts_with("delete_")) name.remove_prefix(std::string_view("delete_").size());
  return name.starts_with("delta_") && (HasShape(name, "delta_0######_0######") ||
                                        HasShape(name, "delta_#######_#######_[0-9v]###*"));
}

bool IsDuckLakeFile(std::string_view name) {
  return name.starts_with("ducklake-") && (name.ends_with("-delete.parquet") || HoldsUuid(name));
}

/// The nearest of `folder` and the folders above it that is no partition.
std::string_view TopOfPartitions(std::string_view folder) {
  while (BaseName(folder).find('=') != std::string_view::npos && !ParentPath(folder).empty())
    folder = ParentPath(folder);
  return folder;
}

/// Whether `folder` has a child named `stem` and a number. One that may not be listed counts as
/// having it if `when_hidden`.
arrow::Result<bool> HasNumberedChild(FileSystem& files, const std::string& folder,
                                     std::string_view stem, bool when_hidden,
                                     IoCounters& counters) {
  const auto children = files.ListChildren(folder, counters);
  if (IsNotFound(children.status())) return false;
  if (IsAccessDenied(children.status())) return when_hidden;
  ARROW_RETURN_NOT_OK(children);
  return std::ranges::any_of(
      *children, [&](const FileInfo& child) { return IsNumbered(BaseName(child.path), stem); });
}

/// Paimon keeps its data in folders named `bucket-N`, under the table's partitions.
arrow::Status RefusePaimonTable(FileSystem& files, std::string_view root, const FileInfo& sample,
                                IoCounters& counters) {
  const std::string_view top = TopOfPartitions(ParentPath(ParentPath(sample.path)));
  const std::string_view name = BaseName(sample.path);
  // The table may keep its partitions in a folder of their own.
  for (const std::string_view table : {top, ParentPath(top)}) {
    if (table.empty()) continue;
    ARROW_ASSIGN_OR_RAISE(const bool has_schema,
                          HasNumberedChild(files, JoinPath(table, "schema"), "schema-",
                                           name.starts_with("data-") && HoldsUuid(name), counters));
    if (has_schema) return LakeTable{std::string(table), "Paimon"}.Refuse(root);
  }
  return arrow::Status::OK();
}

/// Whether a table with its log at `log` could have written the file at `path`.
bool MayGovern(std::string_view log, std::string_view path) {
  const std::string_view name = BaseName(path);
  if (!HoldsUuid(name)) return false;
  const std::string_view top = TopOfPartitions(ParentPath(path));
  if (BaseName(log) != kIcebergLog) return top == ParentPath(log);
  return top == JoinPath(ParentPath(log), "data") && HasShape(name, "#####-#*");
}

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
      "cannot read \"{}\" as plain files: {}, whose files may hold deleted, replaced or "
      "uncommitted rows; export the table to Parquet first",
      path, what);
}

std::optional<LakeTable> LakeTableOfEntry(std::string_view folder, std::string_view relative_path,
                                          FileInfo::Type type) {
  const std::string_view name = BaseName(relative_path);
  const auto parent_is = [&](std::string_view format) {
    return LakeTable{std::string(ParentPath(JoinPath(folder, relative_path))), format};
  };
  if (type == FileInfo::kFolder) {
    if (name == kDeltaLog) return parent_is("Delta Lake");
    if (name == kHudiLog) return parent_is("Hudi");
    if (name == kSparkStreamLog) return parent_is("Spark Structured Streaming");
    if (IsHiveTransaction(name)) return parent_is(kHiveFormat);
    return std::nullopt;
  }
  if (IsDuckLakeFile(name)) return parent_is(kDuckLakeFormat);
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
  if (IsNotFound(entries.status())) return std::nullopt;
  ARROW_RETURN_NOT_OK(entries);
  std::optional<LakeTable> table =
      LakeTableOfEntry(ParentPath(log), BaseName(log), FileInfo::kFolder);
  for (size_t i = 0; !table && i < entries->size(); ++i) {
    table = LakeTableOfEntry(log, BaseName((*entries)[i].path), FileInfo::kFile);
  }
  return table;
}

arrow::Status RefuseLakeFiles(FileSystem& files, const std::string& root,
                              std::span<const FileInfo> found,
                              std::span<const std::string> hidden_logs, IoCounters& counters) {
  if (found.empty()) return arrow::Status::OK();
  // A listing has shown what lies under its root, so these look at the root and above.
  const std::string& first = found.front().path;
  if (IsDuckLakeFile(BaseName(first)))
    return LakeTable{std::string(ParentPath(first)), kDuckLakeFormat}.Refuse(root);
  for (std::string_view folder = ParentPath(first); !ParentPath(folder).empty();
       folder = ParentPath(folder)) {
    if (IsHiveTransaction(BaseName(folder)))
      return LakeTable{std::string(ParentPath(folder)), kHiveFormat}.Refuse(root);
  }
  const std::string_view top = TopOfPartitions(ParentPath(first));
  if (top.size() < root.size() && BaseName(first).starts_with("part-")) {
    const auto table = ProbeLakeLog(files, JoinPath(top, kSparkStreamLog), counters);
    if (!IsAccessDenied(table.status())) ARROW_RETURN_NOT_OK(table);
    if (table.ok() && *table) return (*table)->Refuse(root);
  }

  std::set<std::string_view> asked;
  for (const FileInfo& file : found) {
    const std::string_view parent = ParentPath(file.path);
    const std::string_view name = BaseName(parent);
    if ((IsNumbered(name, "bucket-") || name == "bucket-postpone" ||
         (name == "snapshot" && BaseName(file.path) == "LATEST")) &&
        asked.insert(TopOfPartitions(ParentPath(parent))).second) {
      ARROW_RETURN_NOT_OK(RefusePaimonTable(files, root, file, counters));
    }
  }

  // Whoever names one file asks for that file's rows, and often has no right to list anything.
  if (first == root) return arrow::Status::OK();
  for (const std::string& log : hidden_logs) {
    if (!MayGovern(log, first)) continue;
    const Scheme* const scheme = FindScheme(log);
    return Invalid(
        "cannot read \"{}\" as plain files: their names are those of a Delta Lake, Iceberg or Hudi "
        "table, and \"{}/\" may not be listed to rule that out; grant {} on \"{}/\"",
        root, log, scheme != nullptr ? scheme->list_permission : "read access", ParentPath(log));
  }
  return arrow::Status::OK();
}

}  // namespace hayfork
