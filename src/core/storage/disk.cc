#include "core/storage/disk.h"

#include <algorithm>
#include <tuple>

#include "core/storage/file_system.h"

namespace hayfork {

std::string FolderAbove(const std::string& path) {
  const size_t slash = path.rfind('/');
  if (slash == std::string::npos) return ".";
  return path.substr(0, std::max<size_t>(slash, 1));
}

arrow::Result<std::string> ReadDiskFile(Disk& disk, const std::string& path) {
  ARROW_ASSIGN_OR_RAISE(const auto file, disk.Open(path, Disk::Mode::kRead));
  ARROW_ASSIGN_OR_RAISE(const int64_t size, file->Size());
  std::string bytes(size, '\0');
  ARROW_ASSIGN_OR_RAISE(const int64_t count, file->ReadAt(0, bytes));
  bytes.resize(count);
  return bytes;
}

arrow::Result<std::shared_ptr<DiskFile>> ReplaceDiskFile(Disk& disk, const std::string& path,
                                                         std::string_view bytes) {
  const std::string unfinished = path + std::string(kUnfinishedSuffix);
  ARROW_ASSIGN_OR_RAISE(auto file, disk.Open(unfinished, Disk::Mode::kCreate));
  arrow::Status status = file->WriteAt(0, bytes);
  if (status.ok()) status = file->Sync();
  if (status.ok()) status = disk.Rename(unfinished, path);
  if (!status.ok()) {
    std::ignore = disk.Remove(unfinished);
    return status;
  }
  ARROW_RETURN_NOT_OK(disk.SyncFolder(FolderAbove(path)));
  return file;
}

arrow::Status CopyDiskFile(Disk& disk, const std::string& from, const std::string& to) {
  ARROW_ASSIGN_OR_RAISE(const auto source, disk.Open(from, Disk::Mode::kRead));
  ARROW_ASSIGN_OR_RAISE(const auto target, disk.Open(to, Disk::Mode::kCreate));
  std::string block(1 << 20, '\0');
  for (int64_t offset = 0;;) {
    ARROW_ASSIGN_OR_RAISE(const int64_t count, source->ReadAt(offset, block));
    if (count == 0) return target->Sync();
    ARROW_RETURN_NOT_OK(target->WriteAt(offset, std::string_view(block).substr(0, count)));
    offset += count;
  }
}

arrow::Status MakeDiskFolders(Disk& disk, const std::string& folder) {
  const std::string above = FolderAbove(folder);
  arrow::Status status = disk.MakeFolder(folder);
  if (IsNotFound(status) && above != folder) {
    ARROW_RETURN_NOT_OK(MakeDiskFolders(disk, above));
    status = disk.MakeFolder(folder);
  }
  ARROW_RETURN_NOT_OK(status);
  return disk.SyncFolder(above);
}

arrow::Status RemoveDiskFolder(Disk& disk, const std::string& folder) {
  const auto entries = disk.List(folder);
  if (!entries.ok()) return IsNotFound(entries.status()) ? arrow::Status::OK() : entries.status();
  for (const Disk::Entry& entry : *entries) {
    const std::string path = folder + "/" + entry.name;
    ARROW_RETURN_NOT_OK(entry.is_folder ? RemoveDiskFolder(disk, path) : disk.Remove(path));
  }
  return disk.Remove(folder);
}

}  // namespace hayfork
