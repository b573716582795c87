#include "io/data_files.h"

#include <algorithm>

namespace hayfork {
namespace {

bool HoldsNoData(std::string_view path, FileInfo::Type) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  // A partition's column may start with an underscore: `_day=3`.
  const bool partition = name.find('=') != std::string_view::npos;
  return name.starts_with('.') || (name.starts_with('_') && !partition) || name.ends_with(".crc");
}

}  // namespace

arrow::Result<std::vector<FileInfo>> FindDataFiles(
    FileSystem& files, const FileInfo& root, const std::function<bool(std::string_view)>& wanted,
    IoCounters& counters) {
  if (root.type == FileInfo::kFile) return std::vector{root};
  ARROW_ASSIGN_OR_RAISE(auto found, files.List(root.path, HoldsNoData, counters));
  std::erase_if(found, [&](const FileInfo& file) { return !wanted(file.path); });
  std::ranges::sort(found, {}, &FileInfo::path);
  return found;
}

}  // namespace hayfork
