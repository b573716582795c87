#include "core/indexing/purge.h"

#include <map>
#include <set>
#include <utility>

#include "core/indexing/file_indexes.h"
#include "core/storage/glob.h"
#include "core/storage/links.h"
#include "core/storage/path.h"

namespace hayfork {
namespace {

/// How often a folder's purge starts, while other processes keep changing its data.
constexpr int kMostPurges = 20;

class PurgeSearch {
 public:
  PurgeSearch(Storage& storage, const FileSource& source, IoCounters& counters,
              const PartitionMatcher& partitions)
      : storage_(storage), source_(source), counters_(counters), partitions_(partitions) {}

  arrow::Result<std::vector<PurgeTarget>> Run(std::span<const std::string> index_dirs) && {
    ARROW_ASSIGN_OR_RAISE(files_, storage_.For(source_.paths[0], source_.storage_options));
    ARROW_ASSIGN_OR_RAISE(const std::string root, ExpectedRoot(*files_, source_.paths, counters_));
    ARROW_ASSIGN_OR_RAISE(std::vector<IndexHome> covering,
                          FindAllIndexHomes(storage_, source_, index_dirs, root, counters_));
    for (IndexHome& home : covering) Add({std::move(home), source_, false, partitions_});
    for (const std::string& path : source_.paths) ARROW_RETURN_NOT_OK(Walk(path));

    for (const std::string& path : linked_) {
      for (const IndexPlace& place : IndexPlaces(path)) NotePlace(place, path);
    }
    for (const std::string& index_dir : index_dirs) ARROW_RETURN_NOT_OK(SearchIndexDir(index_dir));
    for (auto& [path, other] : other_places_) ARROW_RETURN_NOT_OK(AddOther(std::move(other)));
    return std::move(targets_);
  }

 private:
  /// An index folder, which may not exist, other than those that cover the source.
  struct OtherPlace {
    IndexPlace place;
    /// The deepest path that holds all of the source's files that it may know.
    std::string part;
  };

  /// Finds the index folders and the links under one of the source's paths.
  arrow::Status Walk(const std::string& given) {
    ARROW_ASSIGN_OR_RAISE(const std::string path, NormalizePath(given));
    ARROW_ASSIGN_OR_RAISE(const std::string root, ExpectedRoot(*files_, {&given, 1}, counters_));
    const std::string pattern = path == root ? "**" : path.substr(JoinPath(root, "").size());
    ARROW_ASSIGN_OR_RAISE(const Glob glob, Glob::Parse(pattern + (path == root ? "" : "/**"),
                                                       /*bookkeeping=*/true));
    roots_.push_back(root);
    NoteLinks(root);
    std::set<std::string> inside;
    const auto skip = [&](std::string_view relative, FileInfo::Type type) {
      const bool is_indexes = type == FileInfo::kFolder && relative.ends_with(kIndexFolderSuffix);
      const std::string_view data =
          relative.substr(0, relative.size() - (is_indexes ? kIndexFolderSuffix.size() : 0));
      if (!glob.Matches(data, FileInfo::kFolder) || partitions_.RulesOut(data)) {
        return true;
      }
      if (is_indexes && !BaseName(data).empty()) inside.insert(JoinPath(root, relative));
      if (!is_indexes && !IsBookkeeping(BaseName(data), type)) NoteLinks(JoinPath(root, data));
      return is_indexes || type == FileInfo::kFile;
    };
    const arrow::Status listed = files_->List(root, skip, counters_).status();
    if (!IsNotFound(listed)) ARROW_RETURN_NOT_OK(listed);
    for (const std::string& folder : inside) {
      // A folder that was made with an index_dir says whose indexes it holds.
      ARROW_ASSIGN_OR_RAISE(const auto marked, MarkedDataRoots(*files_, folder, counters_));
      const std::string data = folder.substr(0, folder.size() - kIndexFolderSuffix.size());
      ARROW_ASSIGN_OR_RAISE(const FileInfo beside, files_->Stat(data, counters_));
      if (marked.empty() || beside.type != FileInfo::kMissing) NotePlace({folder, data}, data);
      NoteMarked(folder, marked);
    }
    return arrow::Status::OK();
  }

  /// Keeps only the outermost of the paths to which links lead.
  void NoteLinks(const std::string& path) {
    for (std::string& other : links_.OtherPaths(path)) {
      std::string_view above = other;
      while (!above.empty() && !linked_.contains(above)) above = ParentPath(above);
      if (above.empty()) linked_.insert(std::move(other));
    }
  }

  void NotePlace(const IndexPlace& place, const std::string& part) {
    auto& [known, common] =
        other_places_.try_emplace(place.path, OtherPlace{place, part}).first->second;
    if (known.data_root != place.data_root) return;
    while (!common.empty() && !IsWithin(part, common)) common = ParentPath(common);
  }

  void NoteMarked(const std::string& folder, std::span<const std::string> data_roots) {
    const auto note = [&](const std::string& data_root, const std::string& path) {
      if (IsWithin(path, data_root)) NotePlace({folder, data_root}, path);
      if (IsWithin(data_root, path)) NotePlace({folder, data_root}, data_root);
    };
    for (const std::string& data_root : data_roots) {
      for (const std::string& path : roots_) note(data_root, path);
      for (const std::string& path : linked_) note(data_root, path);
    }
  }

  arrow::Status SearchIndexDir(const std::string& given) {
    ARROW_ASSIGN_OR_RAISE(const std::string index_dir, NormalizePath(given));
    ARROW_ASSIGN_OR_RAISE(const auto files, storage_.For(index_dir, source_.storage_options));
    auto children = files->ListChildren(index_dir, counters_);
    if (IsNotFound(children.status())) return arrow::Status::OK();
    ARROW_RETURN_NOT_OK(children);
    children->push_back({.path = index_dir, .type = FileInfo::kFolder});
    for (const FileInfo& child : *children) {
      if (child.type != FileInfo::kFolder || !child.path.ends_with(kIndexFolderSuffix)) continue;
      const auto marked = MarkedDataRoots(*files, child.path, counters_);
      // An index_dir may also hold the private indexes of other users' tables.
      if (IsAccessDenied(marked.status())) continue;
      ARROW_RETURN_NOT_OK(marked);
      NoteMarked(child.path, *marked);
    }
    return arrow::Status::OK();
  }

  arrow::Status AddOther(OtherPlace other) {
    ARROW_ASSIGN_OR_RAISE(auto files, storage_.For(other.place.path, source_.storage_options));
    ARROW_ASSIGN_OR_RAISE(const bool exists, HoldsIndexes(*files, other.place.path, counters_));
    if (!exists) return arrow::Status::OK();
    Add({.home = {std::move(files), std::move(other.place)},
         .source = {.paths = {std::move(other.part)},
                    .storage_options = source_.storage_options,
                    .skip_unreadable = true},
         .includes_other_files = true});
    return arrow::Status::OK();
  }

  void Add(PurgeTarget target) {
    const auto [known, is_new] =
        target_by_folder_.try_emplace(RealPath(target.home.place.path), targets_.size());
    if (is_new) return targets_.push_back(std::move(target));
    // A link leads to another part of the data that a covering folder serves.
    targets_[known->second].includes_other_files |= target.includes_other_files && !linked_.empty();
  }

  Storage& storage_;
  const FileSource& source_;
  IoCounters& counters_;
  const PartitionMatcher& partitions_;
  std::shared_ptr<FileSystem> files_;
  LinkFollower links_;
  /// The root of each of the source's paths.
  std::vector<std::string> roots_;
  /// The files and folders to which links among the source's paths lead.
  std::set<std::string, std::less<>> linked_;
  /// The index folders that are still to be added, by their paths.
  std::map<std::string, OtherPlace> other_places_;
  /// The place in `targets_` of each index folder, by its real path.
  std::map<std::string, size_t> target_by_folder_;
  std::vector<PurgeTarget> targets_;
};

}  // namespace

arrow::Result<std::vector<PurgeTarget>> FindPurgeTargets(Storage& storage, const FileSource& source,
                                                         std::span<const std::string> index_dirs,
                                                         IoCounters& counters,
                                                         const PartitionMatcher& partitions) {
  return PurgeSearch(storage, source, counters, partitions).Run(index_dirs);
}

arrow::Result<UpdateSummary> PurgeIndexes(FileStore& store, std::span<const PurgeTarget> targets,
                                          UpdateOptions options, const ReadContext& context) {
  options.purge = true;
  UpdateSummary all;
  arrow::Status status;
  for (const PurgeTarget& target : targets) {
    arrow::Result<UpdateSummary> done = ChangedFile("");
    for (int attempts = 0; IsChangedFile(done.status()) && attempts < kMostPurges; ++attempts) {
      FileIndexes indexes(store, target.source, options, context);
      indexes.ChoosePartitions(target.partitions);
      done = indexes.Purge(target.home, target.includes_other_files);
    }
    if (done.ok()) all += *done;
    status &= At(fmt::format("cannot purge \"{}\"", target.home.place.path), done.status());
    ARROW_RETURN_NOT_OK(context.CheckCancelled());
  }
  ARROW_RETURN_NOT_OK(status);
  return all;
}

}  // namespace hayfork
