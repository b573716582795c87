#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/snapshot/folder/file_store.h"

namespace hayfork {

/// A TableSlice has some files of one listing, and what another process needs to read them as part
/// of their table. It holds no credentials, and is never stored.
struct TableSlice {
  std::string root;
  std::vector<FileInfo> files;
  /// The schemas of the whole table.
  std::vector<SchemaUse> schemas;
  /// A few paths that give the partition columns the types that they have in the whole table.
  std::vector<FileInfo> partition_samples;
  std::optional<IndexPlace> indexes;
  bool skip_unreadable = false;
  /// The EncodedTask::payload, if the slice is for a task that builds indexes.
  std::string payload;

  std::string Encode() const;
  /// Reads what Encode wrote. Fails if another release of Hayfork wrote it.
  static arrow::Result<TableSlice> Decode(std::string_view bytes);

  /// Opens the slice as a table, without a listing. A file that has changed since it was listed
  /// fails with IsChangedFile, here or when it is read.
  arrow::Result<std::shared_ptr<const FolderTable>> Open(FileStore& store,
                                                         const StorageOptions& storage_options,
                                                         const ReadContext& context) const;
};

}  // namespace hayfork
