// Finds the files behind a dataset.

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "io/file_system.h"
#include "pod/spec.h"

namespace hayfork {

struct Source {
  FileSystem& file_system;
  IoCounters& counters;
  const SourceSpec& spec;
  /// The file or folder that `spec.path` names.
  std::string root;
  FileFormat format = FileFormat::kParquet;
  /// At least one, sorted by path.
  std::vector<FileInfo> files;

  /// Never kByExtension.
  FileCompression CompressionOf(const FileInfo& file) const;
};

/// The format with this name or extension, given in lower case and without a dot.
std::optional<FileFormat> FormatNamed(std::string_view name);

/// A relative path is tried from the working directory, then from `pod_folder`.
arrow::Result<Source> FindSource(FileSystem& files, IoCounters& counters, const SourceSpec& spec,
                                 const std::string& pod_folder);

}  // namespace hayfork
