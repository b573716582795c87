// Finds the files behind a dataset.

#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/storage/file_set.h"
#include "core/storage/storage.h"
#include "pod/spec.h"

namespace hayfork {

struct DatasetFiles {
  FileSystem& file_system;
  IoCounters& counters;
  const SourceSpec& spec;
  /// The file, folder or glob that `spec.path` resolved to, in the form that ListFileSet takes.
  std::string path;
  /// The same as FileSet::root.
  std::string root;
  FileFormat format = FileFormat::kParquet;
  /// The files, sorted by path. There is at least one.
  std::vector<FileInfo> files;
};

/// Returns the format that `file_format` calls by this name, which is in lower case.
std::optional<FileFormat> FormatNamed(std::string_view name);

/// Returns ".gz" or ".zst" if the path ends in any spelling of that compression, and otherwise "".
std::string_view CompressionEnding(std::string_view path);

/// Returns the columns of core/storage/file_metadata.h that a dataset adds to those of its files.
/// `has_column` tells whether the files have a column of a given name.
std::vector<std::string> MetadataColumnsToAdd(
    const SourceSpec& spec, const std::function<bool(std::string_view)>& has_column);

/// Lists a dataset's files and decides their format. A relative path is tried from the working
/// directory, then from `pod_folder`. `storage` must outlive the result.
arrow::Result<DatasetFiles> FindSource(Storage& storage, IoCounters& counters,
                                       const SourceSpec& spec, const std::string& pod_folder);

}  // namespace hayfork
