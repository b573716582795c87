#pragma once

#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "core/index/pack/format/pack.h"
#include "core/index/pack/stored_index.h"

namespace hayfork::packs {

/// The definitions and packs in one listing of an index folder, sorted by their state. All
/// processes that see the same files arrive at the same result.
struct FolderContents {
  std::shared_ptr<FileSystem> storage;

  /// The definitions that can be read and are not dropped, the oldest first.
  std::vector<StoredIndex> recorded;
  /// The definitions in force. Each is the oldest of its name, and has a known kind.
  std::vector<StoredIndex> indexes;
  /// The ids of all definitions, readable or not.
  std::set<std::string> listed_ids;
  std::set<std::string> dropped_ids;
  /// The dropped ids, and those of indexes that lost their name to an older one.
  std::set<std::string> dead_ids;

  /// The packs in force, the largest first. For a data file and an index, readers use the first
  /// pack that has both.
  std::vector<Pack> packs;
  /// The packs that another pack has replaced.
  std::vector<Pack> replaced;
  std::vector<FileInfo> damaged_packs;
  /// Only writers use these. Drafts are packs that must be merged before readers see them, and
  /// scraps are temporary files.
  std::vector<FileInfo> drafts;
  std::vector<FileInfo> scraps;
  std::vector<std::string> purge_notices;
  /// The error for a definition or a pack that this user may not read, if there is one.
  arrow::Status denied;
  /// The path of a pack that a later release wrote, if there is one.
  std::string later_pack;

  /// Warnings that the caller has yet to pass to its context.
  std::vector<std::string> warnings;

  static arrow::Result<FolderContents> Read(std::shared_ptr<FileSystem> storage,
                                            const std::string& folder,
                                            std::span<const FileInfo> listing,
                                            const ReadContext& context);

  /// Lists the folder and then reads it. A folder that does not exist is empty. Writers call this,
  /// so a file that may not be read is an error.
  static arrow::Result<FolderContents> List(std::shared_ptr<FileSystem> storage,
                                            const std::string& folder, const ReadContext& context);
};

}  // namespace hayfork::packs
