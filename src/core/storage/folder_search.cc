#include "core/storage/folder_search.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/storage/glob.h"
#include "core/storage/lake_table.h"
#include "core/storage/partitions.h"
#include "core/storage/path.h"

namespace hayfork {
namespace {

bool IsFolder(const FileInfo& entry) { return entry.type == FileInfo::kFolder; }

bool IsPartition(const FileInfo& entry) {
  return IsFolder(entry) && !PartitionName(BaseName(entry.path)).empty();
}

/// Whether this is the empty object that some tools leave where a folder would be.
bool IsFolderMark(const FileInfo& file) {
  return file.size == 0 && BaseName(file.path).find('.') == std::string_view::npos;
}

/// Sorts small keys that leave out the shared root, and moves each file once.
void SortByPath(FileSet& set) {
  std::vector<std::pair<std::string_view, FileInfo*>> order;
  order.reserve(set.files.size());
  for (FileInfo& file : set.files) {
    order.emplace_back(std::string_view(file.path).substr(set.root.size()), &file);
  }
  std::ranges::sort(order, [](const auto& a, const auto& b) { return a.first < b.first; });
  std::vector<FileInfo> sorted;
  sorted.reserve(order.size());
  for (const auto& [key, file] : order) sorted.push_back(std::move(*file));
  set.files = std::move(sorted);
}

/// Decides by their names which files under a folder belong to a table.
class FileChoice {
 public:
  /// `glob` is the parsed `pattern`.
  FileChoice(const std::string& pattern, Glob glob, const FileSetOptions& options)
      : glob_(std::move(glob)),
        takes_any_ending_(pattern.ends_with('*')),
        extension_(options.extension),
        wanted_(options.wanted) {}

  /// Whether the pattern names only children of the folder.
  bool is_shallow() const { return glob_.is_shallow(); }

  /// For a file, returns whether it is chosen. For a folder, returns whether a file in it could be.
  bool Takes(std::string_view path, FileInfo::Type type) const {
    const bool is_folder = type == FileInfo::kFolder;
    if (glob_.Matches(path, type)) return is_folder || !takes_any_ending_ || IsData(BaseName(path));
    if (is_folder && IsFolderOfParts(path)) return true;
    for (size_t end = 0; (end = path.find('/', end + 1)) != std::string_view::npos;) {
      if (!IsFolderOfParts(path.substr(0, end))) continue;
      return everything_.Matches(path.substr(end + 1), type) &&
             (is_folder || IsData(BaseName(path)));
    }
    return false;
  }

 private:
  bool IsData(std::string_view name) const {
    if (wanted_) return wanted_(name);
    return extension_.empty() ? MayBeParquet(name) : name.ends_with(extension_);
  }

  /// Whether a folder stands for a file that the pattern would choose. Spark and Dask write a
  /// folder of parts under the name that they are given, such as `feb.parquet`.
  bool IsFolderOfParts(std::string_view folder) const {
    const std::string_view name = BaseName(folder);
    return name.find('.') != std::string_view::npos && IsData(name) &&
           !IsBookkeeping(name, FileInfo::kFolder) && glob_.Matches(folder, FileInfo::kFile);
  }

  Glob glob_;
  Glob everything_ = *Glob::Parse("**");
  /// Whether the pattern ends in `*`, and so leaves the kind of file open.
  bool takes_any_ending_ = false;
  std::string extension_;
  std::function<bool(std::string_view)> wanted_;
};

class FolderSearch {
 public:
  FolderSearch(FileSystem& files, const std::string& root, const std::string& pattern, Glob glob,
               const FileSetOptions& options, IoCounters& counters)
      : files_(files),
        root_(root),
        pattern_(pattern),
        choice_(pattern, std::move(glob), options),
        options_(options),
        counters_(counters) {}

  arrow::Result<FileSet> Run(const std::vector<FileInfo>* children) && {
    set_.would_take = [choice = choice_, root_bytes = root_bytes_](std::string_view path) {
      return choice.Takes(path.substr(root_bytes), FileInfo::kFile);
    };
    if (options_.stops_at_partitions && !choice_.is_shallow()) {
      ARROW_ASSIGN_OR_RAISE(std::vector<FileInfo> top, files_.ListChildren(root_, counters_));
      if (std::ranges::any_of(top, IsPartition)) {
        set_.top = {pattern_, std::move(top)};
        return std::move(set_);
      }
      known_children_[root_] = WithoutSkipped(std::move(top));
    } else if (children != nullptr) {
      known_children_[root_] = WithoutSkipped(*children);
    }
    ARROW_RETURN_NOT_OK(List());
    std::erase_if(set_.files, IsFolderMark);
    std::ranges::sort(set_.passed_over, {}, &FileInfo::path);
    if (set_.files.empty()) ARROW_RETURN_NOT_OK(AddOnePassedOverFile());
    ARROW_RETURN_NOT_OK(RefuseLakeTables());
    if (set_.files.empty() && !options_.allow_empty) return NothingFound();
    if (!std::ranges::is_sorted(set_.files, {}, &FileInfo::path)) SortByPath(set_);
    return std::move(set_);
  }

 private:
  /// Fills `set_` with the files and the partitions that are passed over, in no order.
  arrow::Status List() {
    ARROW_ASSIGN_OR_RAISE(const int levels, CountLevelsToWalk());
    if (!met_link_ && (levels > 0 || IsKnownToBeFlat(root_))) {
      ARROW_RETURN_NOT_OK(Walk(levels));
      if (!met_link_) return arrow::Status::OK();
    }
    // Whether a link counts depends on what else the folder holds, which only one listing of all
    // of it can tell.
    set_.passed_over.clear();
    ARROW_ASSIGN_OR_RAISE(set_.files, FilesUnder(root_));
    if (met_link_ && !options_.partitions.empty()) PassOverListedFiles();
    return arrow::Status::OK();
  }

  /// Returns how many levels of folders are to be listed one by one. It follows one line of
  /// partitions down, until it has met all the tested columns.
  arrow::Result<int> CountLevelsToWalk() {
    // A remote listing fetches even what it skips.
    if (choice_.is_shallow()) return files_.is_remote() ? 1 : 0;
    std::vector<std::string> unmet = options_.partitions.tested_columns();
    int levels = 0;
    std::string folder = root_;
    for (int depth = 1; !folder.empty() && !unmet.empty() && !met_link_; ++depth) {
      if (!known_children_.contains(folder)) {
        arrow::Result<std::vector<FileInfo>> children = Children(folder);
        if (depth > 1 && IsNotFound(children.status())) break;
        ARROW_ASSIGN_OR_RAISE(known_children_[folder], std::move(children));
      }
      for (const FileInfo& child : known_children_[std::exchange(folder, "")]) {
        if (!IsPartition(child)) continue;
        const std::string column = PartitionName(BaseName(child.path));
        if (std::erase_if(unmet, [&](const auto& name) { return SameName(name, column); }) > 0)
          levels = depth;
        if (child.path > folder && !RulesOut(child.path)) folder = child.path;
      }
    }
    return levels;
  }

  /// Lists the first `levels` of folders one by one, and each folder below them as a whole.
  arrow::Status Walk(int levels) {
    std::vector<std::string> level = {root_};
    for (int depth = 0; !level.empty() && !met_link_; ++depth) {
      ARROW_RETURN_NOT_OK(ForEachConcurrently(files_, std::ssize(level), [&](int64_t i) {
        const arrow::Status status = Visit(level[i], depth < levels);
        // A partition may go while it is being listed.
        return depth > 0 && IsNotFound(status) ? arrow::Status::OK() : status;
      }));
      level = std::exchange(next_level_, {});
    }
    return arrow::Status::OK();
  }

  arrow::Status Visit(const std::string& folder, bool only_children) {
    std::vector<FileInfo> entries;
    if (only_children ? known_children_.contains(folder) : IsKnownToBeFlat(folder)) {
      entries = std::move(known_children_.at(folder));
    } else {
      ARROW_ASSIGN_OR_RAISE(entries, only_children ? Children(folder) : FilesUnder(folder));
    }
    const std::scoped_lock lock(mutex_);
    for (FileInfo& entry : entries) {
      if (entry.is_linked) met_link_ = true;
      if (!IsFolder(entry)) {
        set_.files.push_back(std::move(entry));
      } else if (PassesOver(entry.path)) {
        set_.passed_over.push_back(std::move(entry));
      } else {
        next_level_.push_back(std::move(entry.path));
      }
    }
    return arrow::Status::OK();
  }

  /// Replaces the files in partitions that are ruled out by those partitions.
  void PassOverListedFiles() {
    std::set<std::string> folders;
    std::erase_if(set_.files, [&](const FileInfo& file) {
      for (size_t end = root_bytes_; (end = file.path.find('/', end + 1)) != std::string::npos;) {
        std::string folder = file.path.substr(0, end);
        if (!folders.contains(folder) && !PassesOver(folder)) continue;
        folders.insert(std::move(folder));
        return true;
      }
      return false;
    });
    for (const std::string& path : folders) set_.passed_over.push_back({path, FileInfo::kFolder});
  }

  /// Adds the first file of the last partition that has one, to show the table's columns.
  arrow::Status AddOnePassedOverFile() {
    for (size_t i = set_.passed_over.size(); i > 0 && set_.files.empty(); --i) {
      auto found = FilesUnder(set_.passed_over[i - 1].path);
      if (IsNotFound(found.status())) continue;
      ARROW_RETURN_NOT_OK(found);
      std::erase_if(*found, IsFolderMark);
      if (!found->empty()) set_.files = {std::ranges::min(*found, {}, &FileInfo::path)};
    }
    return arrow::Status::OK();
  }

  bool IsKnownToBeFlat(const std::string& folder) const {
    const auto known = known_children_.find(folder);
    return known != known_children_.end() && std::ranges::none_of(known->second, IsFolder);
  }

  bool RulesOut(std::string_view folder) const {
    return !choice_.is_shallow() && options_.partitions.RulesOut(folder.substr(root_bytes_));
  }

  bool PassesOver(const std::string& folder) const {
    const auto holds_it = [&](const std::string& kept) { return IsWithin(folder, kept); };
    return RulesOut(folder) && std::ranges::none_of(options_.must_list, holds_it);
  }

  arrow::Result<std::vector<FileInfo>> FilesUnder(const std::string& folder) {
    const std::string prefix = JoinPath(folder, "").substr(root_bytes_);
    const auto skip = [&](std::string_view path, FileInfo::Type type) {
      return prefix.empty() ? Skips(path, type) : Skips(prefix + std::string(path), type);
    };
    return files_.List(folder, skip, counters_);
  }

  arrow::Result<std::vector<FileInfo>> Children(const std::string& folder) {
    ARROW_ASSIGN_OR_RAISE(std::vector<FileInfo> children, files_.ListChildren(folder, counters_));
    return WithoutSkipped(std::move(children));
  }

  std::vector<FileInfo> WithoutSkipped(std::vector<FileInfo> children) {
    std::erase_if(children, [&](const FileInfo& child) {
      return Skips(std::string_view(child.path).substr(root_bytes_), child.type);
    });
    if (std::ranges::any_of(children, &FileInfo::is_linked)) met_link_ = true;
    return children;
  }

  /// Whether the entry at `path`, from the root, is left out. It takes notes for the errors below.
  bool Skips(std::string_view path, FileInfo::Type type) {
    if (auto table = LakeTableOfEntry(root_, path, type)) {
      const std::scoped_lock lock(mutex_);
      if (tables_.empty() || tables_.back().folder != table->folder) tables_.push_back(*table);
      // Where the data's own names give the table away, RefuseLakeTables must see that data.
      return !choice_.Takes(path, type);
    }
    if (choice_.Takes(path, type)) return false;
    const bool is_folder = type == FileInfo::kFolder;
    // Under a shallow glob this would cost a remote request, which ListFileSet sends anyway.
    if (is_folder && BaseName(path) == kIcebergLog && !(choice_.is_shallow() && files_.is_remote()))
      return false;
    const std::scoped_lock lock(mutex_);
    if (skipped_.size() <= kExamples) {
      skipped_.insert(fmt::format("\"{}{}\"", path, is_folder ? "/" : ""));
    }
    return true;
  }

  arrow::Status RefuseLakeTables() const {
    for (const LakeTable& table : tables_) {
      const auto inside = [&](const FileInfo& file) { return IsWithin(file.path, table.folder); };
      if (set_.files.empty() || std::ranges::any_of(set_.files, inside))
        return table.Refuse(pattern_ == "**" ? root_ : JoinPath(root_, pattern_));
    }
    return arrow::Status::OK();
  }

  arrow::Status NothingFound() const {
    std::string kind = options_.extension.empty() ? "Parquet" : options_.extension;
    if (options_.wanted) kind = "data";
    std::string problem = fmt::format("the folder \"{}\" has no {} files", root_, kind);
    if (pattern_ != "**") problem += fmt::format(" that match \"{}\"", pattern_);
    if (skipped_.empty()) return Invalid("{}: it is empty", problem);
    const auto end =
        std::next(skipped_.begin(), std::min<ptrdiff_t>(kExamples, std::ssize(skipped_)));
    return Invalid("{}: it holds {}{}", problem, fmt::join(skipped_.begin(), end, ", "),
                   end == skipped_.end() ? "" : " and more");
  }

  static constexpr size_t kExamples = 4;

  FileSystem& files_;
  const std::string& root_;
  const size_t root_bytes_ = JoinPath(root_, "").size();
  const std::string& pattern_;
  const FileChoice choice_;
  const FileSetOptions& options_;
  IoCounters& counters_;
  /// The children of the folders that were listed before the walk.
  std::map<std::string, std::vector<FileInfo>> known_children_;
  std::atomic<bool> met_link_ = false;
  std::mutex mutex_;  // guards the rest while folders are listed side by side
  FileSet set_{.root = root_};
  std::vector<std::string> next_level_;
  std::vector<LakeTable> tables_;
  /// A few of the names that were left out.
  std::set<std::string> skipped_;
};

}  // namespace

arrow::Result<FileSet> SearchFolder(FileSystem& files, const std::string& folder,
                                    const std::string& pattern, const FileSetOptions& options,
                                    IoCounters& counters, const std::vector<FileInfo>* children) {
  ARROW_ASSIGN_OR_RAISE(Glob glob, Glob::Parse(pattern));
  return FolderSearch(files, folder, pattern, std::move(glob), options, counters).Run(children);
}

}  // namespace hayfork
