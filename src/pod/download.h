#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "pod/source.h"

namespace hayfork {

/// Holds copies of a remote source's files in a private temporary folder, because DuckDB's readers
/// take only local paths. The folder is removed with this object.
class Download {
 public:
  /// Downloads the files. `remote` must outlive the result.
  static arrow::Result<std::unique_ptr<Download>> Fetch(const DatasetFiles& remote);

  Download(const DatasetFiles& remote, std::shared_ptr<const std::string> folder);

  /// Returns the copies, in the order of the originals.
  std::span<const FileInfo> copies() const { return copies_; }

  /// Rewrites a message about the copies so that it names the originals.
  std::string WithRemotePaths(std::string message) const;

 private:
  arrow::Status Copy(size_t index);

  const DatasetFiles& remote_;
  std::shared_ptr<const std::string> folder_;
  std::vector<FileInfo> copies_;
};

}  // namespace hayfork
