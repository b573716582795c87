#include "engine/erase/file_edits.h"

#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "catalog/catalog_file.h"
#include "core/storage/disk.h"
#include "core/storage/links.h"
#include "core/storage/partitions.h"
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

  arrow::Result<std::vector<FileEdit>> Run(Categories* erased) && {
    LinkFollower links;
    for (const FileInfo& file : layout_.files()) {
      const std::vector<std::string> others = links.OtherPaths(file.path);
      real_paths_.push_back(others.empty() ? file.path : others.back());
    }
    for (const auto& [file, dropped] : found_.by_file) {
      EditOf(file).dropped.AddFrom(dropped, {0, layout_.file_rows()[file].size()}, 0);
    }
    ARROW_RETURN_NOT_OK(CheckNamesAgree());
    FindEmptiedPartitions();
    ARROW_RETURN_NOT_OK(FindStaleCategories(*erased));

    std::vector<FileEdit> edits;
    edits.reserve(edits_.size());
    for (auto& [path, edit] : edits_) {
      if (!IsRemotePath(root_)) ARROW_RETURN_NOT_OK(CheckLocalFile(path));
      edits.push_back(std::move(edit));
    }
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

  /// Fails if the condition picks a row under only one of its file's names, as it can with a link
  /// in another partition or a test of `filename`.
  arrow::Status CheckNamesAgree() const {
    for (size_t file = 0; file < real_paths_.size(); ++file) {
      const auto own = found_.by_file.find(file);
      if (DroppedFrom(file) == (own == found_.by_file.end() ? 0 : own->second.count())) continue;
      return Invalid(
          "\"{}\" has rows that the condition picks only under another name of the same file, "
          "\"{}\"; replace the link with a copy, or remove it",
          layout_.files()[file].path, edits_.at(real_paths_[file]).listed.path);
    }
    return arrow::Status::OK();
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

  /// Adds to `traits` what the table's columns owe to a file: its schema, and the kinds of its
  /// partition values. Returns whether any of that is new.
  bool AddTraits(size_t file, std::set<std::string>& traits) const {
    bool is_new = traits.insert(std::to_string(layout_.schema_of(file))).second;
    for (const std::string_view folder : PartitionFolders(layout_.files()[file].path, root_)) {
      const std::string column(folder.substr(0, folder.find('=') + 1));
      const std::string kind = PartitionKind(folder);
      if (traits.contains(column + "text") || (kind == "none" && traits.contains(column))) continue;
      is_new |= traits.insert(column + kind).second;
      traits.insert(column);
    }
    return is_new;
  }

  /// A file stays, without rows, if a link needs it, or if without it the table would lose a column
  /// or give one another type. The same condition could then pick other rows.
  void FindEmptiedPartitions() {
    const std::vector<std::string_view> emptied = EmptiedPartitions();
    const std::string real_root = RealPath(root_);
    std::set<std::string_view> linked;
    std::set<std::string> traits;
    for (size_t file = 0; file < emptied.size(); ++file) {
      const std::string direct = real_root + layout_.files()[file].path.substr(root_.size());
      if (real_paths_[file] != direct) linked.insert(real_paths_[file]);
      if (emptied[file].empty()) AddTraits(file, traits);
    }
    for (size_t file = 0; file < emptied.size(); ++file) {
      if (emptied[file].empty()) continue;
      const bool stays = linked.contains(real_paths_[file]) || AddTraits(file, traits);
      if (stays && DroppedFrom(file) == 0) continue;
      FileEdit& edit = EditOf(file);
      edit.emptied_partition = emptied[file];
      edit.is_removed = !stays;
    }
  }

  /// Calls `visit` with each file's position and categories, one call at a time.
  arrow::Status VisitCategories(const std::function<void(size_t, Categories)>& visit) const {
    std::mutex mutex;
    return ForEachConcurrently(layout_.storage(), std::ssize(real_paths_), [&](int64_t place) {
      ARROW_ASSIGN_OR_RAISE(const auto file, layout_.Open(place, "", context_));
      ARROW_ASSIGN_OR_RAISE(Categories listed, ListCategories(*file, context_));
      const std::scoped_lock lock(mutex);
      visit(place, std::move(listed));
      return arrow::Status::OK();
    });
  }

  arrow::Status RemoveValues(size_t place, pq::ChunkValues::Which which, Categories& values) {
    if (values.empty()) return arrow::Status::OK();
    ARROW_ASSIGN_OR_RAISE(const auto file, layout_.Open(place, "", context_));
    return RemoveValuesOfRows(*file, found_.by_file[place], which, &values, context_);
  }

  /// Adds an edit for each file that lists an erased value as a category, though no row keeps it.
  arrow::Status FindStaleCategories(Categories& erased) {
    Categories unrelated;
    ARROW_RETURN_NOT_OK(
        VisitCategories([&](size_t, Categories listed) { unrelated.merge(listed); }));
    const size_t count = unrelated.size();
    for (const std::string& value : erased) unrelated.erase(value);
    for (const auto& [place, dropped] : found_.by_file) {
      ARROW_RETURN_NOT_OK(RemoveValues(place, pq::ChunkValues::kDropped, unrelated));
    }
    erased.clear();
    if (unrelated.size() == count) return arrow::Status::OK();

    std::map<size_t, Categories> holders;
    ARROW_RETURN_NOT_OK(VisitCategories([&](size_t place, Categories listed) {
      std::erase_if(listed, [&](const std::string& value) { return unrelated.contains(value); });
      erased.insert(listed.begin(), listed.end());
      if (!listed.empty()) holders[place] = std::move(listed);
    }));
    for (const auto& [place, listed] : holders) {
      ARROW_RETURN_NOT_OK(RemoveValues(place, pq::ChunkValues::kKept, erased));
    }
    for (const auto& [place, listed] : holders) {
      if (std::ranges::any_of(listed, [&](const auto& value) { return erased.contains(value); })) {
        EditOf(place);
      }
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

arrow::Result<std::vector<FileEdit>> PlanFileEdits(FoundRows found, Categories* erased,
                                                   const ReadContext& context) {
  return EditPlanner(std::move(found), context).Run(erased);
}

}  // namespace hayfork
