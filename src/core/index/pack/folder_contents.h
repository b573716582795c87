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

/// What one listing of a folder of indexes means. All who see the same files agree on it.
struct FolderContents {
  std::shared_ptr<FileSystem> storage;

  /// Each record that can be read and is not dropped, the oldest first.
  std::vector<StoredIndex> recorded;
  /// Those in force: the oldest of each name, if its kind is known.
  std::vector<StoredIndex> indexes;
  /// The ids of all records, readable or not.
  std::set<std::string> listed_ids;
  std::set<std::string> dropped_ids;
  /// Those, and the ids of indexes that lost their name to an older one.
  std::set<std::string> dead_ids;

  /// The largest first. For a file and an index, the first that has both is the one to use.
  std::vector<Pack> packs;
  /// Those that another pack has replaced.
  std::vector<Pack> replaced;
  std::vector<FileInfo> damaged_packs;
  /// Only for writers: packs not yet merged into one that readers see, and temporary files.
  std::vector<FileInfo> drafts;
  std::vector<FileInfo> scraps;
  std::vector<std::string> purge_notices;
  /// Why a record or a pack could not be read, if that was for want of rights.
  arrow::Status denied;
  /// The path of a pack that a later release wrote, if there is one.
  std::string later_pack;

  /// Not yet given to the context.
  std::vector<std::string> warnings;

  static arrow::Result<FolderContents> Read(std::shared_ptr<FileSystem> storage,
                                            const std::string& folder,
                                            std::span<const FileInfo> listing,
                                            const ReadContext& context);

  /// Lists the folder first. One that does not exist is empty. This is for writers, so a file that
  /// may not be read is an error.
  static arrow::Result<FolderContents> List(std::shared_ptr<FileSystem> storage,
                                            const std::string& folder, const ReadContext& context);
};

}  // namespace hayfork::packs
