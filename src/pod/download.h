#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "pod/source.h"

namespace hayfork {

/// A copy of a remote source's files in a private temporary folder, for DuckDB's readers, which
/// take only local paths. The folder goes when this does.
class Download {
 public:
  /// `remote` must outlive the result.
  static arrow::Result<std::unique_ptr<Download>> Fetch(const DatasetFiles& remote);

  Download(const DatasetFiles& remote, std::shared_ptr<const std::string> folder);

  /// The copies, in the order of the originals.
  std::span<const FileInfo> copies() const { return copies_; }

  /// A message about the copies, made to name the originals.
  std::string WithRemotePaths(std::string message) const;

 private:
  arrow::Status Copy(size_t index);

  const DatasetFiles& remote_;
  std::shared_ptr<const std::string> folder_;
  std::vector<FileInfo> copies_;
};

}  // namespace hayfork
