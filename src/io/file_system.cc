#include "io/file_system.h"

namespace hayfork {

arrow::Result<std::string> ReadWholeFile(FileSystem& files, const std::string& path,
                                         IoCounters& counters) {
  ARROW_ASSIGN_OR_RAISE(const auto file, files.Open(path, counters));
  std::string text(file->info().size, '\0');
  ARROW_ASSIGN_OR_RAISE(const int64_t size, file->ReadAt(0, file->info().size, text.data()));
  text.resize(size);
  return text;
}

}  // namespace hayfork
