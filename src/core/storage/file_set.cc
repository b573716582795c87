#include "core/storage/file_set.h"

#include <algorithm>
#include <optional>
#include <unordered_set>

#include "core/base/error.h"
#include "core/storage/folder_search.h"
#include "core/storage/lake_table.h"
#include "core/storage/links.h"
#include "core/storage/object_store/schemes.h"
#include "core/storage/path.h"

namespace hayfork {
namespace {

/// One of the paths that the user gave, normalised.
struct PathRequest {
  std::string path;
  bool ends_in_slash = false;
  /// The part of `path` before its wildcards; all of it if there are none.
  std::string base;

  bool is_glob() const { return base.size() < path.size(); }

  /// Returns a glob's pattern, relative to `base`.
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
        [&] { return SearchFolder(files, request.path, "**", options, counters); });
  }
  if (request.is_glob()) {
    readings.emplace_back(
        [&] { return SearchFolder(files, request.base, request.Pattern(), options, counters); });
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
    for (const std::string& base : {request.base, RealPath(request.base)})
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
  ARROW_ASSIGN_OR_RAISE(
      FileSet set, SearchFolder(files, begun.root, top.pattern, options, counters, &top.children));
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
