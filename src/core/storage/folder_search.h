// Lists the files of a table under one folder, without the partitions that a filter rules out.

#pragma once

#include <string>
#include <vector>

#include <arrow/result.h>

#include "core/storage/file_set.h"

namespace hayfork {

/// Lists the files under `folder` that match `pattern`, which is a relative glob or `**`. The
/// result has no digest. `children` are the folder's if they have been listed already, or else
/// null.
///
/// To leave out partitions, it goes down one level at a time, in one round trip each, until it has
/// met all the columns that the filter tests.
arrow::Result<FileSet> SearchFolder(FileSystem& files, const std::string& folder,
                                    const std::string& pattern, const FileSetOptions& options,
                                    IoCounters& counters,
                                    const std::vector<FileInfo>* children = nullptr);

}  // namespace hayfork
