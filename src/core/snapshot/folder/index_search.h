// Finds the folder that holds the indexes of a table of files. docs/files.md gives the rules.

#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/index/pack/index_folder.h"
#include "core/snapshot/folder/file_source.h"
#include "core/storage/index_place.h"
#include "core/storage/storage.h"

namespace hayfork {

/// An index folder, and the storage in which it lies.
struct IndexHome {
  /// Reads the heads of the files in `place`.
  arrow::Result<std::shared_ptr<const IndexFolder>> OpenPacks(const ReadContext& context) const {
    return IndexFolder::Open(storage, place.path, place.files, context);
  }

  std::shared_ptr<FileSystem> storage;
  IndexPlace place;
};

/// Returns the nearest index folder that holds a file, under the source's index_dir or else beside
/// the data. `root` is the FileSet::root of the source.
arrow::Result<std::optional<IndexHome>> FindIndexHome(Storage& storage, const FileSource& source,
                                                      std::string_view root, IoCounters& counters);

/// Returns every folder that holds indexes of `root` or of a folder above it, under any of
/// `index_dirs` or beside the data. Their `files` are not all set.
arrow::Result<std::vector<IndexHome>> FindAllIndexHomes(Storage& storage, const FileSource& source,
                                                        std::span<const std::string> index_dirs,
                                                        std::string_view root,
                                                        IoCounters& counters);

/// Whether `folder` has any file in it, even a hidden one. A local folder that may not be listed is
/// an error, since it cannot be purged. A remote one counts as empty, as rights are often granted
/// on the data's prefix alone.
arrow::Result<bool> HoldsIndexes(FileSystem& files, const std::string& folder,
                                 IoCounters& counters);

/// Returns the folder in which a new index belongs. It may not exist yet.
arrow::Result<IndexHome> ChooseIndexHome(Storage& storage, const FileSource& source,
                                         std::string_view root, IoCounters& counters);

/// Records in an index folder whose data it serves. Under an index_dir, a folder is named after its
/// data's last name, which other data may share. So it serves only the subfolders of marked data.
arrow::Status MarkDataRoot(const IndexHome& home, IoCounters& counters);

/// Returns the paths that MarkDataRoot has written into an index folder.
arrow::Result<std::vector<std::string>> MarkedDataRoots(FileSystem& files,
                                                        const std::string& folder,
                                                        IoCounters& counters);

}  // namespace hayfork
