// Which folder holds the indexes of a table of files. docs/files.md gives the rules.

#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/snapshot/folder/file_source.h"
#include "core/storage/index_place.h"
#include "core/storage/storage.h"

namespace hayfork {

struct IndexHome {
  std::shared_ptr<FileSystem> storage;
  IndexPlace place;
};

/// The nearest folder that holds something: under the source's index_dir, or else beside the data.
/// `root` is as in FileSet.
arrow::Result<std::optional<IndexHome>> FindIndexHome(Storage& storage, const FileSource& source,
                                                      std::string_view root, IoCounters& counters);

/// Every folder that holds indexes of `root` or of a folder above it, under any of `index_dirs` or
/// beside the data. Their `files` are not all set.
arrow::Result<std::vector<IndexHome>> FindAllIndexHomes(Storage& storage, const FileSource& source,
                                                        std::span<const std::string> index_dirs,
                                                        std::string_view root,
                                                        IoCounters& counters);

/// Whether `folder` has any file in it, even a hidden one. A local folder that may not be listed is
/// an error, since it cannot be purged. On S3, rights are often granted on the data's prefix alone.
arrow::Result<bool> HoldsIndexes(FileSystem& files, const std::string& folder,
                                 IoCounters& counters);

/// Where a new index goes. The folder may not exist yet.
arrow::Result<IndexHome> ChooseIndexHome(Storage& storage, const FileSource& source,
                                         std::string_view root, IoCounters& counters);

/// Under an index_dir, folders go by their data's last name, which a folder above some other table
/// may share. So one serves the subfolders only of the data that this has named in it.
arrow::Status MarkDataRoot(const IndexHome& home, IoCounters& counters);

/// The paths that MarkDataRoot has written into an index folder.
arrow::Result<std::vector<std::string>> MarkedDataRoots(FileSystem& files,
                                                        const std::string& folder,
                                                        IoCounters& counters);

}  // namespace hayfork
