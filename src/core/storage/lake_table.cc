#include "core/storage/lake_table.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>
#include <unordered_set>

#include "core/base/error.h"
#include "core/storage/glob.h"
#include "core/storage/links.h"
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

/// Returns the nearest of `folder` and the folders above it that is no partition.
std::string_view TopOfPartitions(std::string_view folder) {
  while (BaseName(folder).find('=') != std::string_view::npos && !ParentPath(folder).empty())
    folder = ParentPath(folder);
  return folder;
}

/// Whether a table with its log at `log` could have written a file called `name`, whose partitions
/// start in the folder `top`.
bool MayBelongToTableOf(std::string_view log, std::string_view top, std::string_view name) {
  if (BaseName(log) != kIcebergLog) return top == ParentPath(log) && HoldsUuid(name);
  return BaseName(top) == "data" && ParentPath(top) == ParentPath(log) && HoldsUuid(name) &&
         HasShape(name, "#####-#*");
}

/// Whether an Iceberg table keeps data under this name: in `data/`, or if it was made from a Hive
/// table, in its partitions or at its top.
bool MayHoldIcebergData(std::string_view name) {
  return name == "data" || name.find_first_of("=.") != std::string_view::npos || HasWildcard(name);
}

/// Refuses the files whose paths show that they belong to a table with a log. It asks the storage
/// about each place only once.
class LakeFileCheck {
 public:
  LakeFileCheck(FileSystem& files, const std::string& root,
                std::span<const std::string> hidden_logs, IoCounters& counters)
      : files_(files), root_(root), hidden_logs_(hidden_logs), counters_(counters) {}

  /// Checks one file. A listing has shown the logs under `listed`, which may be the file itself.
  arrow::Status Check(std::string_view path, std::string_view listed) {
    const std::string_view name = BaseName(path);
    if (ParentPath(path) != folder_) ARROW_RETURN_NOT_OK(EnterFolder(ParentPath(path)));
    if (IsDuckLakeFile(name)) return LakeTable{folder_, kDuckLakeFormat}.Refuse(root_);
    if (top_.size() < listed.size() && name.starts_with("part-") && !stream_tops_.contains(top_)) {
      ARROW_RETURN_NOT_OK(CheckLog(JoinPath(*stream_tops_.emplace(top_).first, kSparkStreamLog)));
    }
    ARROW_RETURN_NOT_OK(CheckPaimon(name));
    // Whoever names one file asks for that file's rows, and often has no right to list anything.
    if (path == listed) return arrow::Status::OK();
    for (const std::string& log : hidden_logs_) {
      if (!MayBelongToTableOf(log, top_, name)) continue;
      const Scheme* const scheme = FindScheme(log);
      return Invalid(
          "cannot read \"{}\" as plain files: their names are those of a Delta Lake, Iceberg or "
          "Hudi table, and \"{}/\" may not be listed to rule that out; grant {} on \"{}/\"",
          root_, log, scheme != nullptr ? scheme->list_permission : "read access", ParentPath(log));
    }
    return arrow::Status::OK();
  }

  /// Fails if a table has its log at `log`. A place that may not be listed passes.
  arrow::Status CheckLog(const std::string& log) const {
    const auto table = ProbeLakeLog(files_, log, counters_);
    if (table.ok() && *table) return (*table)->Refuse(root_);
    return IsAccessDenied(table.status()) ? arrow::Status::OK() : table.status();
  }

 private:
  arrow::Status EnterFolder(std::string_view folder) {
    folder_ = folder;
    top_ = TopOfPartitions(folder_);
    for (; !ParentPath(folder).empty(); folder = ParentPath(folder)) {
      if (IsHiveTransaction(BaseName(folder)))
        return LakeTable{std::string(ParentPath(folder)), kHiveFormat}.Refuse(root_);
    }
    return arrow::Status::OK();
  }

  /// Paimon keeps its data in folders named `bucket-N` under the table's partitions, and its
  /// schemas in `schema/schema-N`.
  arrow::Status CheckPaimon(std::string_view name) {
    const std::string_view bucket = BaseName(folder_);
    if (!IsNumbered(bucket, "bucket-") && bucket != "bucket-postpone" &&
        (bucket != "snapshot" || name != "LATEST")) {
      return arrow::Status::OK();
    }
    const std::string_view top = TopOfPartitions(ParentPath(folder_));
    if (!paimon_tops_.emplace(top).second) return arrow::Status::OK();
    const auto is_schema = [](const FileInfo& file) {
      return IsNumbered(BaseName(file.path), "schema-");
    };
    // The table may keep its partitions in a folder of their own.
    for (const std::string_view table : {top, ParentPath(top)}) {
      if (table.empty()) continue;
      const auto schemas = files_.ListChildren(JoinPath(table, "schema"), counters_);
      if (IsNotFound(schemas.status())) continue;
      if (!IsAccessDenied(schemas.status())) ARROW_RETURN_NOT_OK(schemas);
      // Where the schemas may not be listed, the file's name decides.
      if (schemas.ok() ? std::ranges::any_of(*schemas, is_schema)
                       : name.starts_with("data-") && HoldsUuid(name)) {
        return LakeTable{std::string(table), "Paimon"}.Refuse(root_);
      }
    }
    return arrow::Status::OK();
  }

  FileSystem& files_;
  const std::string& root_;
  const std::span<const std::string> hidden_logs_;
  IoCounters& counters_;
  /// The folder of the last file, and its TopOfPartitions.
  std::string folder_;
  std::string_view top_;
  /// The folders that have been searched for a Spark stream's log, and for Paimon's schemas.
  std::set<std::string, std::less<>> stream_tops_;
  std::set<std::string> paimon_tops_;
};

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
  LakeFileCheck check(files, root, hidden_logs, counters);
  for (const FileInfo& file : found) ARROW_RETURN_NOT_OK(check.Check(file.path, root));

  const std::string real_root = RealPath(root);
  LinkFollower links;
  std::vector<std::string> targets;
  for (const FileInfo& file : found) {
    if (file.is_linked) {
      std::ranges::move(links.OtherPaths(file.path), std::back_inserter(targets));
    } else if (real_root != root) {
      ARROW_RETURN_NOT_OK(check.Check(real_root + file.path.substr(root.size()), real_root));
    }
  }
  // No listing has shown what surrounds the targets of links.
  for (const std::string& target : targets) ARROW_RETURN_NOT_OK(check.Check(target, target));
  for (const std::string& log : LakeLogsAbove(targets)) ARROW_RETURN_NOT_OK(check.CheckLog(log));
  return arrow::Status::OK();
}

}  // namespace hayfork
