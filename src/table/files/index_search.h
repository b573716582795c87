// Which folder holds the indexes of a table of files. docs/files.md gives the rules.

#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include <arrow/result.h>

#include "io/index_place.h"
#include "io/storage.h"
#include "table/files/file_source.h"

namespace hayfork {

struct IndexHome {
  std::shared_ptr<FileSystem> storage;
  IndexPlace place;
};

/// The nearest folder that holds something: under the source's index_dir, or else beside the data.
/// `root` is as in FileSet.
arrow::Result<std::optional<IndexHome>> FindIndexHome(Storage& storage, const FileSource& source,
                                                      std::string_view root, IoCounters& counters);

/// Where a new index goes. The folder may not exist yet.
arrow::Result<IndexHome> ChooseIndexHome(Storage& storage, const FileSource& source,
                                         std::string_view root, IoCounters& counters);

}  // namespace hayfork
