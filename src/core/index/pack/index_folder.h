// Reading starts here. docs/pack-format.md describes what a folder of indexes holds.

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

/// The indexes and packs in one listing of a folder. Immutable, so any thread may use it, for as
/// long as the listing stays the same.
///
/// Here and in Coverage, whatever is damaged, has vanished or comes from a later release is a
/// warning and covers nothing. Only a failure of the storage, and cancellation, are errors.
class IndexFolder {
 public:
  /// `listing` has the files under `folder`, in any order. Takes one round trip, or none when the
  /// cache has seen these files.
  static arrow::Result<std::shared_ptr<const IndexFolder>> Open(std::shared_ptr<FileSystem> storage,
                                                                const std::string& folder,
                                                                std::span<const FileInfo> listing,
                                                                const ReadContext& context);

  explicit IndexFolder(std::shared_ptr<const packs::FolderContents> contents);

  /// The oldest first. Their names differ, and their kinds are known.
  std::span<const StoredIndex> definitions() const;

  /// What Open warned of, for whoever keeps this folder to say again.
  std::span<const std::string> warnings() const;

  /// Matches `files` with the packs, in at most one round trip. They lie under `root`, the folder
  /// or the one file that the indexes were added to. Any of its files will do, in any order, but
  /// all of them in order of path is the cheapest.
  arrow::Result<std::shared_ptr<const Coverage>> Cover(std::string_view root,
                                                       std::span<const FileInfo> files,
                                                       const ReadContext& context) const;

  /// The paths, from the data's root, of the files that the packs know, changed since or not.
  arrow::Result<std::set<std::string>> KnownPaths(const ReadContext& context) const;

  /// For each schema that the packs know and `known` lacks, the paths of a few files that had it.
  /// Only paths for which `wanted` holds count.
  arrow::Result<std::vector<std::vector<std::string>>> PathsOfOtherSchemas(
      const std::set<std::string_view>& known, const std::function<bool(std::string_view)>& wanted,
      const ReadContext& context) const;

 private:
  std::shared_ptr<const packs::FolderContents> contents_;
};

}  // namespace hayfork
