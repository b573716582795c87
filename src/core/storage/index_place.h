// Finds the indexes of a table of files, which lie beside its root or beside a folder above that.

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/storage/file_system.h"

namespace hayfork {

inline constexpr std::string_view kIndexFolderSuffix = ".hayfork";

/// An index folder and the data that it belongs to. Neither path has a closing slash.
struct IndexPlace {
  std::string path;
  /// The file or folder whose indexes it holds.
  std::string data_root;
  /// The folder's files at any depth, except hidden ones, sorted by path. FindIndexPlace sets this.
  std::vector<FileInfo> files;
};

/// Returns the candidates for a normalised path, nearest first: `<root>.hayfork`, then the same for
/// each folder above. `/` and a bucket have nothing beside them, and so give no candidate.
std::vector<IndexPlace> IndexPlaces(std::string_view root);

/// Returns the first candidate that holds a file, in one round trip. One that may not be listed
/// counts as absent, since rights are often granted on the data's prefix alone.
arrow::Result<std::optional<IndexPlace>> FindIndexPlace(FileSystem& files,
                                                        std::vector<IndexPlace> candidates,
                                                        IoCounters& counters);

/// Lists an index folder as for IndexPlace::files. A missing folder has no files.
arrow::Result<std::vector<FileInfo>> ListIndexFolder(FileSystem& files, const std::string& folder,
                                                     IoCounters& counters);

}  // namespace hayfork
