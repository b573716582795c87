// The files that make up a table: those of a file, a folder, a glob, or a list of these.

#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/storage/digest.h"
#include "core/storage/file_format.h"
#include "core/storage/file_system.h"
#include "core/storage/partition_matcher.h"

namespace hayfork {

/// Says which files count in a folder, and under a glob that ends in `*`. By default, those for
/// which MayBeParquet holds do.
struct FileSetOptions {
  /// If this is not empty, only the names that end in it count.
  std::string extension;
  /// If this is set, only the names that it accepts count.
  std::function<bool(std::string_view name)> wanted;
  /// Whether a folder or glob without such files is no error.
  bool allow_empty = false;
  /// Folders that this rules out need not be listed. Should that leave no file, one from such a
  /// folder is listed, to show the columns.
  PartitionMatcher partitions;
  /// Folders that are listed in full, whatever `partitions` says of them.
  std::vector<std::string> must_list;
  /// Makes the listing of a folder stop at its first level if there are partitions in that. The
  /// result then has a `top` and no files.
  bool stops_at_partitions = false;
};

/// What a listing had learned when it stopped, so that FinishFileSet repeats no request.
struct FolderTop {
  /// The glob that chooses the files, from the folder.
  std::string pattern;
  std::vector<FileInfo> children;
  /// The places above the folder where a table's log could not be looked for.
  std::vector<std::string> hidden_logs;
};

struct FileSet {
  /// The file, the folder, the folder in which a glob's wildcards start, or the deepest folder
  /// that holds all of a list. It is just `scheme://` for a list from several buckets.
  std::string root;
  /// Each file comes once, with a normalised path. Those of a folder or a glob are sorted by path,
  /// and a list keeps its order.
  std::vector<FileInfo> files;
  /// The folders that FileSetOptions::partitions ruled out, sorted by path.
  std::vector<FileInfo> passed_over;
  /// Set if the listing has stopped at the partitions.
  std::optional<FolderTop> top;
  /// Says whether a full listing would take a file at this path under `root`. It is empty
  /// unless one folder or glob was listed.
  std::function<bool(std::string_view path)> would_take;
  /// Some files that were not listed, of which only the paths are known. They have a say in the
  /// types of the partitions' columns. ListFileSet gives none.
  std::vector<FileInfo> partition_samples;
  /// The digest of the paths and identities of `files` and `passed_over`.
  ListingDigest digest{};

  /// Returns the folder of `passed_over` in which `path` lies, or null.
  const FileInfo* PassedOver(std::string_view path) const;
};

/// Lists `paths`, which `files` must all serve. A name that exists is never taken for a glob.
/// Bookkeeping (see glob.h) is passed over, and a Delta Lake, Iceberg or Hudi table is refused.
/// Fails with IsNotFound if there is nothing at a path.
///
/// In an object store, one path takes one round trip for each 1,000 keys.
arrow::Result<FileSet> ListFileSet(FileSystem& files, std::span<const std::string> paths,
                                   const FileSetOptions& options, IoCounters& counters);

/// Completes a listing that has a `top`. `options` must choose the same kinds of files as before.
arrow::Result<FileSet> FinishFileSet(FileSystem& files, const FileSet& begun,
                                     const FileSetOptions& options, IoCounters& counters);

/// Predicts FileSet::root without a round trip, so that FindIndexPlace can run beside the listing.
/// It is wrong only for a remote object with `*`, `?` or `[` in its own name.
arrow::Result<std::string> ExpectedRoot(FileSystem& files, std::span<const std::string> paths,
                                        IoCounters& counters);

}  // namespace hayfork
