// The entry point for reading a folder of indexes. docs/pack-format.md describes what one holds.

#pragma once

#include <functional>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/index/pack/coverage.h"
#include "core/index/pack/stored_index.h"
#include "core/storage/read_context.h"

namespace hayfork {

/// An IndexFolder holds the indexes and packs in one listing of a folder. It is immutable, so any
/// thread may use it for as long as the listing stays the same.
///
/// Here and in Coverage, a file that is damaged, has vanished or comes from a later release gives a
/// warning and covers nothing. Only cancellation and a failure of the storage are errors.
class IndexFolder {
 public:
  /// Reads the heads of the files in `listing`, which lie under `folder` and may come in any order.
  /// It takes one round trip, or none when the cache has seen these files.
  static arrow::Result<std::shared_ptr<const IndexFolder>> Open(std::shared_ptr<FileSystem> storage,
                                                                const std::string& folder,
                                                                std::span<const FileInfo> listing,
                                                                const ReadContext& context);

  explicit IndexFolder(std::shared_ptr<const packs::FolderContents> contents);

  /// The indexes in force, the oldest first. Their names differ, and their kinds are known.
  std::span<const StoredIndex> definitions() const;

  /// The warnings that Open gave. Whoever caches this object should repeat them on each use.
  std::span<const std::string> warnings() const;

  /// Matches `files` with the packs, in at most one round trip. They lie under `root`, which is the
  /// folder or the one file that the indexes were added to. Any subset in any order will do, but
  /// the cheapest is all of the files in order of path.
  arrow::Result<std::shared_ptr<const Coverage>> Cover(std::string_view root,
                                                       std::span<const FileInfo> files,
                                                       const ReadContext& context) const;

  /// Returns the paths of all files that the packs know, even if they have changed since. The paths
  /// are relative to the data's root.
  arrow::Result<std::set<std::string>> KnownPaths(const ReadContext& context) const;

  /// Counts the files that the packs know, without a request. One that two packs know counts twice.
  int64_t CountKnownFiles() const;
  using FileVisitor =
      std::function<void(std::string_view path, std::string_view schema, int64_t rows)>;
  /// Calls `visit` for each file of each pack. The paths are as in KnownPaths.
  arrow::Status ForEachKnownFile(const FileVisitor& visit, const ReadContext& context) const;

  /// Returns the paths of a few files for each schema that the packs know and `known` lacks. Only
  /// paths for which `wanted` holds count.
  arrow::Result<std::vector<std::vector<std::string>>> PathsOfOtherSchemas(
      const std::set<std::string_view>& known, const std::function<bool(std::string_view)>& wanted,
      const ReadContext& context) const;

 private:
  std::shared_ptr<const packs::FolderContents> contents_;
};

}  // namespace hayfork
