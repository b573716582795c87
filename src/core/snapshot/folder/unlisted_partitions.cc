#include "core/snapshot/folder/unlisted_partitions.h"

#include <algorithm>
#include <set>
#include <utility>

#include <arrow/scalar.h>
#include <arrow/type.h>
#include <arrow/util/uri.h>

#include "core/base/names.h"
#include "core/storage/glob.h"
#include "core/storage/partitions.h"
#include "core/storage/path.h"

namespace hayfork {
namespace {

/// S3 lists this many keys in one request. For a table of no more files, leaving out partitions
/// would save nothing.
constexpr size_t kMostFilesListedInFull = 1000;

std::string ColumnOfFolder(std::string_view folder) {
  return arrow::util::UriUnescape(folder.substr(0, folder.find('=')));
}

/// The columns that some paths name, and the kinds of their values.
class PathSurvey {
 public:
  explicit PathSurvey(std::string_view root) : root_(root) {}

  /// Returns whether the path has a kind of value that none before had in that column.
  bool Add(std::string_view path) {
    if (ParentPath(path) == last_folder_) return false;
    last_folder_ = ParentPath(path);
    bool is_new = false;
    size_t level = 0;
    for (const std::string_view folder : PartitionFolders(path, root_)) {
      const std::string column = ColumnOfFolder(folder);
      if (level == columns_.size()) {
        is_regular_ &= std::ranges::none_of(
            columns_, [&](const auto& outer) { return SameName(outer, column); });
        columns_.push_back(column);
      }
      is_regular_ &= columns_[level] == column;
      is_new |= kinds_.emplace(level++, PartitionKind(folder)).second;
    }
    return is_new;
  }

  /// Whether each level has one column, which no other has.
  bool is_regular() const { return is_regular_; }

 private:
  std::string_view root_;
  std::string last_folder_;
  std::vector<std::string> columns_;
  std::set<std::pair<size_t, std::string>> kinds_;
  bool is_regular_ = true;
};

/// Whether a partition that was passed over has a file that the packs do not know. This takes only
/// the names in its folders, which on a local disk cost little.
arrow::Result<bool> HasNewFile(FileSystem& storage, const FileSet& listed,
                               const std::string& folder, const IndexPlace& place,
                               const std::set<std::string>& indexed, IoCounters& counters) {
  const std::string prefix = JoinPath(folder, "").substr(JoinPath(place.data_root, "").size());
  const auto skip = [&](std::string_view path, FileInfo::Type type) {
    if (type == FileInfo::kFolder) return IsBookkeeping(BaseName(path), type);
    return indexed.contains(prefix + std::string(path)) ||
           !listed.would_take(JoinPath(folder, path));
  };
  const auto others = storage.List(folder, skip, counters);
  if (IsNotFound(others.status())) return false;
  ARROW_RETURN_NOT_OK(others);
  return !others->empty();
}

}  // namespace

arrow::Result<UnlistedPartitions> RecallUnlisted(FileSystem& storage, const FileSet& listed,
                                                 const IndexHome& home,
                                                 const ReadContext& context) {
  const IndexPlace& place = home.place;
  const ReadContext quiet{context.counters, context.cache, {}, context.is_cancelled};
  ARROW_ASSIGN_OR_RAISE(const auto packs,
                        IndexFolder::Open(home.storage, place.path, place.files, quiet));
  ARROW_ASSIGN_OR_RAISE(const std::set<std::string> indexed, packs->KnownPaths(quiet));
  UnlistedPartitions unlisted;
  if (indexed.size() <= kMostFilesListedInFull) return unlisted;

  PathSurvey survey(listed.root);
  for (const FileInfo& file : listed.files) survey.Add(file.path);
  std::set<const FileInfo*> known;
  std::vector<FileInfo> partition_samples;
  std::string_view surveyed_folder;
  for (const std::string& relative : indexed) {
    if (!surveyed_folder.empty() && ParentPath(relative) == surveyed_folder) continue;
    std::string path = JoinPath(place.data_root, relative);
    const FileInfo* folder = IsWithin(path, listed.root) ? listed.PassedOver(path) : nullptr;
    if (folder == nullptr || !listed.would_take(path)) continue;
    surveyed_folder = ParentPath(relative);
    known.insert(folder);
    if (survey.Add(path)) partition_samples.push_back({.path = std::move(path)});
  }

  if (!survey.is_regular()) return unlisted;
  for (const FileInfo& folder : listed.passed_over) {
    bool is_unknown = !known.contains(&folder);
    if (!is_unknown && !storage.is_remote()) {
      ARROW_ASSIGN_OR_RAISE(
          is_unknown, HasNewFile(storage, listed, folder.path, place, indexed, context.counters));
    }
    if (is_unknown) unlisted.unknown.push_back(folder.path);
  }
  if (!unlisted.unknown.empty()) return unlisted;
  ARROW_RETURN_NOT_OK(ForEachConcurrently(storage, std::ssize(partition_samples), [&](int64_t i) {
    return storage.Stat(partition_samples[i].path, context.counters).Value(&partition_samples[i]);
  }));
  if (std::ranges::all_of(partition_samples,
                          [](const FileInfo& file) { return file.type == FileInfo::kFile; })) {
    unlisted.partition_samples = std::move(partition_samples);
  }
  return unlisted;
}

bool ReadsAsNamed(std::span<const FileInfo> folders, const FolderTable& table) {
  return std::ranges::all_of(folders, [&](const FileInfo& folder) {
    const std::string_view name = BaseName(folder.path);
    const int column = table.columns().Find(ColumnOfFolder(name));
    if (column == FileColumns::kAbsent) return false;
    const std::shared_ptr<arrow::DataType>& type = table.columns().fields()[column]->type();
    if (arrow::is_string(type->id())) return true;
    const std::string value = arrow::util::UriUnescape(name.substr(name.find('=') + 1));
    return (arrow::is_integer(type->id()) || type->id() == arrow::Type::DATE32) &&
           arrow::Scalar::Parse(type, value).ok();
  });
}

}  // namespace hayfork
