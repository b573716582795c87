#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/snapshot/folder/file_store.h"

namespace hayfork {

/// Some files of one listing, with what another process needs to read them as part of their table.
/// It holds no credentials, and is never stored.
struct TableSlice {
  std::string root;
  std::vector<FileInfo> files;
  /// Those of the whole table.
  std::vector<SchemaUse> schemas;
  /// As in FileSet.
  std::vector<FileInfo> partition_samples;
  std::optional<IndexPlace> indexes;
  bool skip_unreadable = false;
  /// As in EncodedTask, if it is for one.
  std::string payload;

  std::string Encode() const;
  /// Refuses the slice of another release.
  static arrow::Result<TableSlice> Decode(std::string_view bytes);

  /// Lists nothing. A file that is no longer as it was listed gives an error that IsChangedFile,
  /// here or when it is read.
  arrow::Result<std::shared_ptr<const FolderTable>> Open(FileStore& store,
                                                         const StorageOptions& storage_options,
                                                         const ReadContext& context) const;
};

}  // namespace hayfork
