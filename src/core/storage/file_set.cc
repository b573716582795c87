#include "core/storage/file_set.h"

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <optional>
#include <set>
#include <unordered_set>

#include "core/base/error.h"
#include "core/storage/file_choice.h"
#include "core/storage/lake_table.h"
#include "core/storage/object_store/schemes.h"
#include "core/storage/partition_walk.h"
#include "core/storage/partitions.h"
#include "core/storage/path.h"

namespace hayfork {
namespace {

/// One of the paths given, normalised.
struct PathRequest {
  std::string path;
  bool ends_in_slash = false;
  /// The part of `path` before its wildcards; all of it if there are none.
  std::string base;

  bool is_glob() const { return base.size() < path.size(); }

  /// A glob's pattern, from `base`.
  std::string Pattern() const {
    return path.substr(base.size() + (base.ends_with('/') ? 0 : 1)) + (ends_in_slash ? "/**" : "");
  }
};

arrow::Result<PathRequest> ParseRequest(FileSystem& files, const std::string& given,
                                        IoCounters& counters) {
  PathRequest request{.ends_in_slash = given.ends_with('/')};
  ARROW_ASSIGN_OR_RAISE(request.path, NormalizePath(given));
  const std::string& path = request.path;
  request.base = path;
  for (size_t at = 0; (at = path.find_first_of("*?[", at)) != std::string::npos;) {
    at = path.find('/', at);
    const std::string so_far = path.substr(0, at);
    if (!IsRemotePath(path)) {
      ARROW_ASSIGN_OR_RAISE(const FileInfo literal, files.Stat(so_far, counters));
      if (literal.type != FileInfo::kMissing) continue;
    }
    request.base = ParentPath(so_far);
    break;
  }
  return request;
}

arrow::Result<std::vector<PathRequest>> ParseRequests(FileSystem& files,
                                                      std::span<const std::string> paths,
                                                      IoCounters& counters) {
  if (paths.empty()) return Invalid("the list of files is empty");
  std::vector<PathRequest> requests;
  for (const std::string& path : paths) {
    ARROW_ASSIGN_OR_RAISE(requests.emplace_back(), ParseRequest(files, path, counters));
    if (FindScheme(path) == FindScheme(paths.front())) continue;
    return Invalid(
        "\"{}\" and \"{}\" cannot be one table, as they are in different stores; use UNION ALL",
        paths.front(), path);
  }
  return requests;
}

std::string CommonRoot(std::string_view root, std::string_view path) {
  while (!root.empty() && !IsWithin(path, root)) root = ParentPath(root);
  return root.empty() ? fmt::format("{}://", SchemeOf(path)) : std::string(root);
}

/// The listing of one folder, by a pattern.
class FolderSearch {
 public:
  /// `children` are the folder's, if they have been listed already.
  static arrow::Result<FileSet> Run(FileSystem& files, const std::string& folder,
                                    const std::string& pattern, const FileSetOptions& options,
                                    IoCounters& counters,
                                    const std::vector<FileInfo>* children = nullptr) {
    ARROW_ASSIGN_OR_RAISE(FileChoice choice, FileChoice::Make(pattern, options));
    FolderSearch search(folder, pattern, std::move(choice), options);
    FileSet set{.root = folder};
    std::vector<FileInfo> top;
    if (options.stops_at_partitions && !search.choice_.is_shallow()) {
      ARROW_ASSIGN_OR_RAISE(top, files.ListChildren(folder, counters));
      if (std::ranges::any_of(top, IsPartition)) {
        set.top = {pattern, std::move(top)};
        set.would_take = search.WouldTake();
        return set;
      }
      children = &top;
    }
    ARROW_ASSIGN_OR_RAISE(set.files, search.List(files, children, counters));
    std::erase_if(set.files, IsFolderMark);
    set.passed_over = std::move(search.passed_over_);
    if (!set.passed_over.empty()) set.would_take = search.WouldTake();
    for (auto other = set.passed_over.rbegin();
         set.files.empty() && other != set.passed_over.rend(); ++other) {
      ARROW_ASSIGN_OR_RAISE(set.files, search.FirstFileIn(other->path, files, counters));
    }
    ARROW_RETURN_NOT_OK(search.RefuseLakeTables(set.files));
    if (set.files.empty() && !options.allow_empty) return search.NothingFound();
    if (!std::ranges::is_sorted(set.files, {}, &FileInfo::path)) SortByPath(set);
    return set;
  }

 private:
  FolderSearch(const std::string& folder, const std::string& pattern, FileChoice choice,
               const FileSetOptions& options)
      : folder_(folder), pattern_(pattern), choice_(std::move(choice)), options_(options) {}

  static bool IsPartition(const FileInfo& entry) {
    return entry.type == FileInfo::kFolder && !PartitionName(BaseName(entry.path)).empty();
  }

  std::function<bool(std::string_view)> WouldTake() const {
    return [choice = choice_, root_bytes = JoinPath(folder_, "").size()](std::string_view path) {
      return choice.Takes(path.substr(root_bytes), FileInfo::kFile);
    };
  }

  /// Sorts small keys that leave out the shared root, and moves each file once.
  static void SortByPath(FileSet& set) {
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

  /// Some tools leave an empty object where a folder would be.
  static bool IsFolderMark(const FileInfo& file) {
    return file.size == 0 && BaseName(file.path).find('.') == std::string_view::npos;
  }

  arrow::Result<std::vector<FileInfo>> FilesIn(const std::string& subfolder, FileSystem& files,
                                               IoCounters& counters) {
    const std::string prefix = JoinPath(subfolder, "").substr(JoinPath(folder_, "").size());
    const auto skip = [&](std::string_view path, FileInfo::Type type) {
      const std::scoped_lock lock(mutex_);
      return Skips(prefix + std::string(path), type);
    };
    auto found = files.List(subfolder, skip, counters);
    return IsNotFound(found.status()) ? std::vector<FileInfo>() : std::move(found);
  }

  arrow::Result<std::vector<FileInfo>> FirstFileIn(const std::string& partition, FileSystem& files,
                                                   IoCounters& counters) {
    auto found = FilesIn(partition, files, counters);
    ARROW_RETURN_NOT_OK(found);
    std::erase_if(*found, IsFolderMark);
    if (found->empty()) return found;
    return std::vector{std::ranges::min(*found, {}, &FileInfo::path)};
  }

  arrow::Result<std::vector<FileInfo>> List(FileSystem& files, const std::vector<FileInfo>* top,
                                            IoCounters& counters) {
    const FileSystem::ListFilter skip = [&](std::string_view path, FileInfo::Type type) {
      return Skips(path, type);
    };
    if (top != nullptr || (!options_.partitions.empty() && !choice_.is_shallow())) {
      ARROW_ASSIGN_OR_RAISE(PartitionListing found,
                            ListPartitions(files, folder_, top, options_, skip, counters));
      passed_over_ = std::move(found.passed_over);
      return std::move(found.files);
    }
    if (!files.is_remote() || !choice_.is_shallow()) return files.List(folder_, skip, counters);
    // A remote listing fetches even what it skips.
    ARROW_ASSIGN_OR_RAISE(auto children, files.ListChildren(folder_, counters));
    const size_t root_bytes = JoinPath(folder_, "").size();
    std::vector<FileInfo> found;
    std::vector<std::string> subfolders;
    for (FileInfo& child : children) {
      const std::string_view name = std::string_view(child.path).substr(root_bytes);
      if (Skips(name, child.type)) continue;
      if (child.type == FileInfo::kFile) {
        found.push_back(std::move(child));
      } else if (choice_.Takes(name, child.type)) {
        subfolders.push_back(std::move(child.path));
      }
    }
    std::vector<std::vector<FileInfo>> parts(subfolders.size());
    ARROW_RETURN_NOT_OK(ForEachConcurrently(files, std::ssize(subfolders), [&](int64_t i) {
      return FilesIn(subfolders[i], files, counters).Value(&parts[i]);
    }));
    for (std::vector<FileInfo>& part : parts) std::ranges::move(part, std::back_inserter(found));
    return found;
  }

  bool Skips(std::string_view path, FileInfo::Type type) {
    const std::string_view name = BaseName(path);
    if (auto table = LakeTableOfEntry(folder_, path, type)) {
      if (tables_.empty() || tables_.back().folder != table->folder) tables_.push_back(*table);
      return true;
    }
    if (type == FileInfo::kFolder && name == kIcebergLog) return false;
    if (choice_.Takes(path, type)) return false;
    if (skipped_.size() <= kExamples) {
      skipped_.insert(fmt::format("\"{}{}\"", path, type == FileInfo::kFolder ? "/" : ""));
    }
    return true;
  }

  std::string Given() const { return pattern_ == "**" ? folder_ : JoinPath(folder_, pattern_); }

  arrow::Status RefuseLakeTables(const std::vector<FileInfo>& found) const {
    for (const LakeTable& table : tables_) {
      const auto inside = [&](const FileInfo& file) { return IsWithin(file.path, table.folder); };
      if (found.empty() || std::ranges::any_of(found, inside)) return table.Refuse(Given());
    }
    return arrow::Status::OK();
  }

  arrow::Status NothingFound() const {
    std::string kind = options_.extension.empty() ? "Parquet" : options_.extension;
    if (options_.wanted) kind = "data";
    std::string problem = fmt::format("the folder \"{}\" has no {} files", folder_, kind);
    if (pattern_ != "**") problem += fmt::format(" that match \"{}\"", pattern_);
    if (skipped_.empty()) return Invalid("{}: it is empty", problem);
    const auto end =
        std::next(skipped_.begin(), std::min<ptrdiff_t>(kExamples, std::ssize(skipped_)));
    return Invalid("{}: it holds {}{}", problem, fmt::join(skipped_.begin(), end, ", "),
                   end == skipped_.end() ? "" : " and more");
  }

  static constexpr size_t kExamples = 4;

  const std::string& folder_;
  const std::string& pattern_;
  const FileChoice choice_;
  const FileSetOptions& options_;
  std::mutex mutex_;  // guards the next two while subfolders are listed side by side
  std::vector<LakeTable> tables_;
  std::set<std::string> skipped_;
  std::vector<FileInfo> passed_over_;
};

arrow::Result<FileSet> OneFile(FileSystem& files, const std::string& path, IoCounters& counters) {
  FileInfo file;
  if (IsRemotePath(path)) {
    // Stat would go on to look for a folder.
    ARROW_ASSIGN_OR_RAISE(const auto opened, files.Open(path, counters));
    file = opened->info();
  } else {
    ARROW_ASSIGN_OR_RAISE(file, files.Stat(path, counters));
  }
  if (file.type != FileInfo::kFile) return NotFound("");
  return FileSet{.root = path, .files = {std::move(file)}};
}

/// Takes a path for a file, else for a folder, else for a glob. With `at_once`, all are asked for
/// before any has answered.
arrow::Result<FileSet> ListRequest(FileSystem& files, const PathRequest& request, bool at_once,
                                   const FileSetOptions& options, IoCounters& counters) {
  std::vector<std::function<arrow::Result<FileSet>()>> readings;
  if (!request.is_glob() || IsRemotePath(request.path)) {
    if (!request.ends_in_slash && !ParentPath(request.path).empty()) {
      readings.emplace_back([&] { return OneFile(files, request.path, counters); });
    }
    readings.emplace_back(
        [&] { return FolderSearch::Run(files, request.path, "**", options, counters); });
  }
  if (request.is_glob()) {
    readings.emplace_back([&] {
      return FolderSearch::Run(files, request.base, request.Pattern(), options, counters);
    });
  }
  std::vector<std::optional<arrow::Result<FileSet>>> results(readings.size());
  if (at_once) {
    ARROW_RETURN_NOT_OK(ForEachConcurrently(files, std::ssize(readings), [&](int64_t i) {
      results[i] = readings[i]();
      return arrow::Status::OK();
    }));
  }
  arrow::Result<FileSet> fallback =
      NotFound(fmt::format("there is no file or folder \"{}\"", request.base));
  for (size_t i = 0; i < readings.size(); ++i) {
    arrow::Result<FileSet> result = results[i] ? *std::move(results[i]) : readings[i]();
    if (IsNotFound(result.status())) continue;
    // A refused HEAD tells no reason, which the listing may. An empty object may mark a folder.
    const bool doubtful = IsAccessDenied(result.status()) ||
                          (result.ok() && result->files.size() == 1 &&
                           result->files[0].path == request.path && result->files[0].size == 0);
    if (!doubtful) return result;
    if (!fallback.ok()) fallback = std::move(result);
  }
  return fallback;
}

/// Returns the path at which a local file or folder really lies.
std::string WithoutLinks(const std::string& path) {
  if (IsRemotePath(path)) return path;
  std::error_code error;
  const std::filesystem::path real = std::filesystem::canonical(path, error);
  return error ? path : real.native();
}

FileSet Unite(std::vector<FileSet> sets) {
  if (sets.size() == 1) return std::move(sets.front());
  FileSet all{.root = sets.front().root};
  std::unordered_set<std::string> seen;
  for (FileSet& set : sets) {
    all.root = CommonRoot(all.root, set.root);
    for (FileInfo& file : set.files) {
      if (seen.insert(file.path).second) all.files.push_back(std::move(file));
    }
  }
  return all;
}

FileSet WithDigest(FileSet set) {
  set.digest = DigestListing(set.files);
  if (!set.passed_over.empty()) set.digest[0] += DigestListing(set.passed_over)[1];
  return set;
}

}  // namespace

const FileInfo* FileSet::PassedOver(std::string_view path) const {
  const auto path_of = [](const FileInfo& folder) -> std::string_view { return folder.path; };
  for (; path.size() > root.size(); path = ParentPath(path)) {
    const auto found = std::ranges::lower_bound(passed_over, path, {}, path_of);
    if (found != passed_over.end() && found->path == path) return &*found;
  }
  return nullptr;
}

arrow::Result<FileSet> ListFileSet(FileSystem& files, std::span<const std::string> paths,
                                   const FileSetOptions& options, IoCounters& counters) {
  ARROW_ASSIGN_OR_RAISE(const auto requests, ParseRequests(files, paths, counters));
  // A listing sees the tables within it. Those above it have to be asked for.
  std::vector<std::string> tops;
  for (const PathRequest& request : requests) {
    for (const std::string& base : {request.base, WithoutLinks(request.base)})
      tops.push_back(request.is_glob() ? JoinPath(base, "*") : base);
  }
  const std::vector<std::string> logs = LakeLogsAbove(tops);
  std::vector<std::string> hidden_logs(logs.size());

  if (requests.size() > 1 && (!options.partitions.empty() || options.stops_at_partitions)) {
    return Invalid("partitions can be chosen in one folder, not in a list");
  }
  std::vector<FileSet> sets(requests.size());
  // A list is mostly of files, each of which would waste a listing.
  const bool at_once = files.is_remote() && requests.size() == 1;
  const auto task = [&](size_t i) -> arrow::Status {
    if (i < requests.size()) {
      return ListRequest(files, requests[i], at_once, options, counters).Value(&sets[i]);
    }
    const size_t log = i - requests.size();
    const auto table = ProbeLakeLog(files, logs[log], counters);
    if (IsAccessDenied(table.status())) {
      hidden_logs[log] = logs[log];
      return arrow::Status::OK();
    }
    if (!table.ok() || !*table) return table.status();
    // Each request has two tops.
    const auto top = std::ranges::find_if(
        tops, [&](const std::string& each) { return IsWithin(each, (*table)->folder); });
    return (*table)->Refuse(requests[(top - tops.begin()) / 2].path);
  };
  ARROW_RETURN_NOT_OK(ForEachConcurrently(files, std::ssize(requests) + std::ssize(logs), task));
  std::erase(hidden_logs, "");
  if (sets.front().top) {
    sets.front().top->hidden_logs = std::move(hidden_logs);
    return std::move(sets.front());
  }
  ARROW_RETURN_NOT_OK(ForEachConcurrently(files, std::ssize(sets), [&](int64_t i) {
    return RefuseLakeFiles(files, sets[i].root, sets[i].files, hidden_logs, counters);
  }));
  return WithDigest(Unite(std::move(sets)));
}

arrow::Result<FileSet> FinishFileSet(FileSystem& files, const FileSet& begun,
                                     const FileSetOptions& options, IoCounters& counters) {
  const FolderTop& top = *begun.top;
  ARROW_ASSIGN_OR_RAISE(FileSet set, FolderSearch::Run(files, begun.root, top.pattern, options,
                                                       counters, &top.children));
  ARROW_RETURN_NOT_OK(RefuseLakeFiles(files, set.root, set.files, top.hidden_logs, counters));
  return WithDigest(std::move(set));
}

arrow::Result<std::string> ExpectedRoot(FileSystem& files, std::span<const std::string> paths,
                                        IoCounters& counters) {
  ARROW_ASSIGN_OR_RAISE(const auto requests, ParseRequests(files, paths, counters));
  std::string root = requests.front().base;
  for (const PathRequest& request : requests) root = CommonRoot(root, request.base);
  return root;
}

}  // namespace hayfork
