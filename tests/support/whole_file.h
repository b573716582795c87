#pragma once

#include <string>

#include <arrow/buffer.h>

#include "core/storage/file_system.h"

namespace hayfork {

inline arrow::Result<std::string> ReadWholeFile(FileSystem& files, const std::string& path,
                                                IoCounters& counters) {
  ARROW_ASSIGN_OR_RAISE(const auto file, files.Open(path, counters));
  ARROW_ASSIGN_OR_RAISE(const auto bytes, file->Read({0, file->info().size}, counters));
  return bytes->ToString();
}

}  // namespace hayfork
