#pragma once

#include <memory>
#include <string>

#include <arrow/result.h>

#include "core/storage/read_context.h"

namespace hayfork {

/// Whether the local path gives its bytes only once, as /dev/stdin may.
bool IsPipe(const std::string& path);

/// A temporary file that holds all that came through a pipe, and has the pipe's own name.
struct PipeCopy {
  std::string path;
  /// Owns the temporary folder. The file is removed with the last copy of this pointer.
  std::shared_ptr<const std::string> folder;
};

arrow::Result<PipeCopy> CopyPipe(const std::string& pipe, const ReadContext& context);

}  // namespace hayfork
