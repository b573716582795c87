#include "engine/erase/file_editor.h"

#include "core/parquet/rewrite/file_copy.h"
#include "core/storage/links.h"
#include "core/storage/path.h"
#include "core/storage/replacement.h"
#include "core/storage/wait_for_lock.h"
#include "engine/erase/emptied_partitions.h"
#include "engine/erase/object_lease.h"
#include "engine/erase/side_files.h"

namespace hayfork {

arrow::Status RemoveAbandonedCopies(const FolderTable& table) {
  if (IsRemotePath(table.root())) return arrow::Status::OK();
  std::set<std::string, std::less<>> folders;
  LinkFollower links;
  for (const FileInfo& file : table.layout().files()) {
    if (const auto others = links.OtherPaths(file.path); !others.empty()) {
      folders.emplace(ParentPath(others.back()));
    }
    std::string_view folder = ParentPath(file.path);
    while (folders.emplace(folder).second && folder.size() > table.root().size()) {
      folder = ParentPath(folder);
    }
  }
  for (const std::string& folder : folders)
    ARROW_RETURN_NOT_OK(Replacement::RemoveAbandoned(folder));
  return arrow::Status::OK();
}

arrow::Status FileEditor::Apply(const FileEdit& edit) {
  std::unique_ptr<DiskLock> write_lock;
  if (!IsRemotePath(edit.real_path)) {
    // The folder is locked and not the file, because the file gives way to another.
    auto lock =
        WaitForLock(std::string(ParentPath(edit.real_path)), Disk::LockMode::kExclusive, context_);
    if (IsNotFound(lock.status())) return ChangedFile(edit.listed.path);
    ARROW_ASSIGN_OR_RAISE(write_lock, std::move(lock));
  }
  ARROW_ASSIGN_OR_RAISE(const auto old, files_.Open(edit.listed, context_.counters));
  if (edit.is_removed) return Remove(edit, *old);
  return write_lock ? RewriteLocal(edit, *old) : RewriteObject(edit, *old);
}

arrow::Status FileEditor::PrepareChange(const FileEdit& edit, InputFile& old) {
  ARROW_RETURN_NOT_OK(RemoveSideFiles(files_, edit, std::exchange(summaries_, {}), context_));
  if (IsRemotePath(edit.real_path)) return old.CheckUnchanged(context_.counters);
  ARROW_ASSIGN_OR_RAISE(const FileInfo now, files_.Stat(edit.real_path, context_.counters));
  return now.identity == edit.listed.identity ? arrow::Status::OK() : ChangedFile(edit.listed.path);
}

arrow::Status FileEditor::RewriteLocal(const FileEdit& edit, InputFile& old) {
  ARROW_ASSIGN_OR_RAISE(const Replacement replacement, Replacement::BeginUnseen(edit.real_path));
  ARROW_ASSIGN_OR_RAISE(const auto file,
                        LocalDisk()->Open(replacement.path(), Disk::Mode::kUpdate));
  const auto write = [&](int64_t at, std::string_view bytes) { return file->WriteAt(at, bytes); };
  ARROW_RETURN_NOT_OK(CopyParquetWithout(old, edit.dropped, erased_, write, context_));
  return replacement.Commit([&] { return PrepareChange(edit, old); });
}

arrow::Status FileEditor::RewriteObject(const FileEdit& edit, InputFile& old) {
  ARROW_ASSIGN_OR_RAISE(const auto out, files_.Create(edit.real_path, context_.counters));
  const auto write = [&](int64_t, std::string_view bytes) { return out->Write(bytes); };
  ARROW_RETURN_NOT_OK(CopyParquetWithout(old, edit.dropped, erased_, write, context_));
  ARROW_ASSIGN_OR_RAISE(const auto lease, LeaseObject(files_, edit.real_path, context_));
  ARROW_RETURN_NOT_OK(PrepareChange(edit, old));
  return out->Commit();
}

arrow::Status FileEditor::Remove(const FileEdit& edit, InputFile& old) {
  std::unique_ptr<DiskLock> lease;
  if (IsRemotePath(edit.real_path)) {
    ARROW_ASSIGN_OR_RAISE(lease, LeaseObject(files_, edit.real_path, context_));
  }
  ARROW_RETURN_NOT_OK(PrepareChange(edit, old));
  NoteEmptiedPartition(edit.emptied_partition);
  ARROW_RETURN_NOT_OK(files_.Remove(edit.real_path, context_.counters));
  lease.reset();
  std::string folder(ParentPath(edit.listed.path));
  if (!IsRemotePath(folder)) return LocalDisk()->SyncFolder(folder);
  // On S3, an empty object may stand for each folder.
  for (; IsWithin(folder, edit.emptied_partition); folder = ParentPath(folder)) {
    ARROW_RETURN_NOT_OK(files_.Remove(folder + "/", context_.counters));
  }
  return arrow::Status::OK();
}

}  // namespace hayfork
