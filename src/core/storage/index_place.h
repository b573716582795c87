// Where the indexes of a table of files lie: beside its root, or beside a folder above that.

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/storage/file_system.h"

namespace hayfork {

inline constexpr std::string_view kIndexFolderSuffix = ".hayfork";

/// Neither path has a closing slash.
struct IndexPlace {
  std::string path;
  /// The file or folder whose indexes it holds.
  std::string data_root;
  /// Set by FindIndexPlace: its files at any depth but the hidden ones, sorted by path.
  std::vector<FileInfo> files;
};

/// `<root>.hayfork`, then the same for each folder above, nearest first. `/` and a bucket have
/// nothing beside them, and so give none. `root` is a normalised path.
std::vector<IndexPlace> IndexPlaces(std::string_view root);

/// The first candidate that holds a file, in one round trip. One that may not be listed counts
/// as absent, since rights are often granted on the data's prefix alone.
arrow::Result<std::optional<IndexPlace>> FindIndexPlace(FileSystem& files,
                                                        std::vector<IndexPlace> candidates,
                                                        IoCounters& counters);

/// IndexPlace::files for a folder given by name; none if it does not exist.
arrow::Result<std::vector<FileInfo>> ListIndexFolder(FileSystem& files, const std::string& folder,
                                                     IoCounters& counters);

}  // namespace hayfork
