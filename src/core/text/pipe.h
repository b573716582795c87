#pragma once

#include <memory>
#include <string>

#include <arrow/result.h>

#include "core/storage/read_context.h"

namespace hayfork {

/// Whether the local path gives its bytes only once, as /dev/stdin may.
bool IsPipe(const std::string& path);

/// A temporary file with all that came through a pipe, under the pipe's own name.
struct PipeCopy {
  std::string path;
  /// The file goes with it.
  std::shared_ptr<const std::string> folder;
};

arrow::Result<PipeCopy> CopyPipe(const std::string& pipe, const ReadContext& context);

}  // namespace hayfork
