// Finds the files behind a dataset.

#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/storage/file_set.h"
#include "core/storage/partitions.h"
#include "core/storage/storage.h"
#include "pod/spec.h"

namespace hayfork {

struct DatasetFiles {
  FileSystem& file_system;
  IoCounters& counters;
  const SourceSpec& spec;
  /// What `spec.path` turned out to mean: a file, folder or glob that ListFileSet takes.
  std::string path;
  /// As in FileSet.
  std::string root;
  FileFormat format = FileFormat::kParquet;
  /// At least one, sorted by path.
  std::vector<FileInfo> files;

  /// None unless the spec asks for them.
  arrow::Result<std::vector<PartitionColumn>> Partitions() const;
};

/// The format with this name or extension, given in lower case and without a dot.
std::optional<FileFormat> FormatNamed(std::string_view name);

/// ".gz" or ".zst" for a name that tells of such compression, however it spells that.
std::string_view CompressionEnding(std::string_view path);

/// The columns of core/storage/file_metadata.h that a dataset adds to those of its files, for whose
/// names `has_column` holds.
std::vector<std::string> MetadataColumnsToAdd(
    const SourceSpec& spec, const std::function<bool(std::string_view)>& has_column);

/// A relative path is tried from the working directory, then from `pod_folder`. `storage` must
/// outlive the source.
arrow::Result<DatasetFiles> FindSource(Storage& storage, IoCounters& counters,
                                       const SourceSpec& spec, const std::string& pod_folder);

}  // namespace hayfork
