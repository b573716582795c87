#include "engine/erase/file_edits.h"

#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "catalog/catalog_file.h"
#include "core/parquet/rewrite/categories.h"
#include "core/storage/disk.h"
#include "core/storage/links.h"
#include "core/storage/path.h"
#include "core/storage/posix.h"

namespace hayfork {
namespace {

/// Whether the file lies in a table's folder inside a database folder.
bool BelongsToDatabase(std::string_view path) {
  const std::string_view tables = ParentPath(ParentPath(path));
  if (BaseName(tables) != "tables") return false;
  const auto catalog = ReadDiskFile(*LocalDisk(), JoinPath(ParentPath(tables), "catalog"));
  return catalog.ok() && CatalogFile::Decode(*catalog).ok();
}

class EditPlanner {
 public:
  EditPlanner(FoundRows found, const ReadContext& context)
      : found_(std::move(found)),
        layout_(found_.table->layout()),
        root_(found_.table->root()),
        context_(context) {}

  arrow::Result<std::vector<FileEdit>> Run() && {
    if (found_.by_file.empty()) return std::vector<FileEdit>();
    LinkFollower links;
    for (const FileInfo& file : layout_.files()) {
      const std::vector<std::string> others = links.OtherPaths(file.path);
      real_paths_.push_back(others.empty() ? file.path : others.back());
    }
    for (auto& [file, dropped] : found_.by_file) {
      EditOf(file).dropped.Add(std::exchange(dropped, {}));
    }
    FindEmptiedPartitions();
    ARROW_RETURN_NOT_OK(FindStaleDictionaries());
    if (!IsRemotePath(root_)) ARROW_RETURN_NOT_OK(CheckLocalFiles());

    std::vector<FileEdit> edits;
    edits.reserve(edits_.size());
    for (auto& [path, edit] : edits_) edits.push_back(std::move(edit));
    // Files without matching rows go first. A second run could not find them without the others.
    std::ranges::stable_partition(edits,
                                  [](const auto& edit) { return edit.dropped.count() == 0; });
    return edits;
  }

 private:
  FileEdit& EditOf(size_t file) {
    const std::string& path = real_paths_[file];
    return edits_.try_emplace(path, FileEdit{layout_.files()[file], path}).first->second;
  }

  int64_t DroppedFrom(size_t file) const {
    const auto edit = edits_.find(real_paths_[file]);
    return edit == edits_.end() ? 0 : edit->second.dropped.count();
  }

  /// The partition folders between the table's root and a file, innermost first.
  std::vector<std::string_view> PartitionsOf(size_t file) const {
    std::vector<std::string_view> folders;
    for (std::string_view folder = ParentPath(layout_.files()[file].path);
         folder.size() > root_.size(); folder = ParentPath(folder)) {
      if (BaseName(folder).find('=') != std::string_view::npos) folders.push_back(folder);
    }
    return folders;
  }

  /// For each file, its FileEdit::emptied_partition.
  std::vector<std::string_view> EmptiedPartitions() const {
    std::set<std::string_view> losing;
    std::set<std::string_view> keeping;
    for (size_t file = 0; file < real_paths_.size(); ++file) {
      const int64_t dropped = DroppedFrom(file);
      for (const std::string_view folder : PartitionsOf(file)) {
        if (dropped > 0) losing.insert(folder);
        if (dropped < layout_.file_rows()[file].size()) keeping.insert(folder);
      }
    }
    std::vector<std::string_view> emptied(real_paths_.size());
    for (size_t file = 0; file < emptied.size(); ++file) {
      for (const std::string_view folder : PartitionsOf(file)) {
        if (losing.contains(folder) && !keeping.contains(folder)) emptied[file] = folder;
      }
    }
    return emptied;
  }

  /// A file stays, without rows, if a link needs it or if the table would lose columns with it.
  void FindEmptiedPartitions() {
    const std::vector<std::string_view> emptied = EmptiedPartitions();
    const std::string real_root = RealPath(root_);
    std::set<std::string_view> linked;
    std::set<size_t> kept_schemas;
    for (size_t file = 0; file < emptied.size(); ++file) {
      const std::string direct = real_root + layout_.files()[file].path.substr(root_.size());
      if (real_paths_[file] != direct) linked.insert(real_paths_[file]);
      if (emptied[file].empty()) kept_schemas.insert(layout_.schema_of(file));
    }
    for (size_t file = 0; file < emptied.size(); ++file) {
      if (emptied[file].empty()) continue;
      const bool stays =
          linked.contains(real_paths_[file]) || kept_schemas.insert(layout_.schema_of(file)).second;
      if (stays && DroppedFrom(file) == 0) continue;
      FileEdit& edit = EditOf(file);
      edit.emptied_partition = emptied[file];
      edit.is_removed = !stays;
    }
  }

  /// Adds the files that have no matching row, but a category that only matching rows have.
  arrow::Status FindStaleDictionaries() {
    Categories lost;
    for (const auto& [path, edit] : edits_) {
      ARROW_ASSIGN_OR_RAISE(const auto file,
                            layout_.storage().Open(edit.listed, context_.counters));
      ARROW_RETURN_NOT_OK(FindLostCategories(*file, edit.dropped, &lost, context_));
    }
    for (size_t place = 0; place < real_paths_.size() && !lost.empty(); ++place) {
      if (edits_.contains(real_paths_[place])) continue;
      ARROW_ASSIGN_OR_RAISE(const auto file, layout_.Open(place, "", context_));
      ARROW_ASSIGN_OR_RAISE(const bool is_stale, HoldsUnusedCategory(*file, lost, context_));
      if (is_stale) EditOf(place);
    }
    return arrow::Status::OK();
  }

  /// How many of the table's files are this inode.
  nlink_t NamesInTable(const struct stat& file) {
    if (names_.empty()) {
      for (const std::string& path : std::set(real_paths_.begin(), real_paths_.end())) {
        if (struct stat each{}; stat(path.c_str(), &each) == 0)
          ++names_[{each.st_dev, each.st_ino}];
      }
    }
    return names_[{file.st_dev, file.st_ino}];
  }

  arrow::Status CheckLocalFile(const std::string& path) {
    struct stat file{};
    if (stat(path.c_str(), &file) != 0) {
      return MeansMissing(errno) ? ChangedFile(path) : SystemError("examine", path);
    }
    if (BelongsToDatabase(path)) {
      return Invalid(
          "\"{}\" belongs to a table of a database folder; use DELETE and then ALTER TABLE ... "
          "COMPACT",
          path);
    }
    if (file.st_nlink > 1 && file.st_nlink > NamesInTable(file)) {
      return Invalid(
          "\"{}\" has a hard link outside the path, which would keep the rows; find its names with "
          "`find FOLDER -samefile`, and remove the others or give a path that holds them all",
          path);
    }
    if (geteuid() != 0 && geteuid() != file.st_uid) {
      return AccessDenied(
          fmt::format("\"{}\" belongs to another user, and a new file could not; run this as its "
                      "owner or as root",
                      path));
    }
    const std::string folder(ParentPath(path));
    return access(folder.c_str(), W_OK) == 0 ? arrow::Status::OK()
                                             : SystemError("write in", folder);
  }

  arrow::Status CheckLocalFiles() {
    std::vector<std::string> targets;
    for (const auto& [path, edit] : edits_) {
      ARROW_RETURN_NOT_OK(CheckLocalFile(path));
      if (path != edit.listed.path) targets.push_back(path);
    }
    if (targets.empty()) return arrow::Status::OK();
    // A link may lead into a lake table, which a listing refuses.
    return ListFileSet(layout_.storage(), targets, {}, context_.counters).status();
  }

  FoundRows found_;
  const FileLayout& layout_;
  const std::string& root_;
  const ReadContext& context_;
  /// For each of the layout's files.
  std::vector<std::string> real_paths_;
  /// Keyed by the real path.
  std::map<std::string, FileEdit> edits_;
  std::map<std::pair<dev_t, ino_t>, nlink_t> names_;
};

}  // namespace

arrow::Result<std::vector<FileEdit>> PlanFileEdits(FoundRows found, const ReadContext& context) {
  return EditPlanner(std::move(found), context).Run();
}

}  // namespace hayfork
