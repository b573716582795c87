// Decides what an erasure does to each file, and refuses what it could not do safely. Nothing here
// changes a file.

#pragma once

#include <string>
#include <vector>

#include <arrow/result.h>

#include "core/parquet/rewrite/categories.h"
#include "engine/erase/row_search.h"

namespace hayfork {

struct FileEdit {
  /// The file as it was searched. Its path may lead through links.
  FileInfo listed;
  std::string real_path;
  DeadRows dropped;
  /// The outermost partition folder that holds the file and is left without rows, or "". The
  /// folder's name is a value of the erased rows, so it has to go.
  std::string emptied_partition;
  /// Whether the file is removed with that folder, rather than rewritten.
  bool is_removed = false;
};

/// Returns one edit for each file with rows to erase, however many links lead to it. Before those
/// comes one for each other file that lies in an emptied partition or has an erased value in a
/// dictionary or an Enum. `erased` comes with values that may be the erased rows'. It gains those
/// rows' categories, and loses the values that a file both lists and keeps in a row.
arrow::Result<std::vector<FileEdit>> PlanFileEdits(FoundRows found, Categories* erased,
                                                   const ReadContext& context);

}  // namespace hayfork
