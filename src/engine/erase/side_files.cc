#include "engine/erase/side_files.h"

#include <utility>

#include "core/parquet/rewrite/footer_fields.h"
#include "core/parquet/rewrite/thrift_struct.h"
#include "core/storage/disk.h"
#include "core/storage/links.h"
#include "core/storage/path.h"

namespace hayfork {

arrow::Status SideFiles::RemoveChecksum(const std::string& path) {
  const std::string checksum = JoinPath(ParentPath(path), fmt::format(".{}.crc", BaseName(path)));
  ARROW_ASSIGN_OR_RAISE(const FileInfo found, files_.Stat(checksum, context_.counters));
  if (found.type != FileInfo::kFile) return arrow::Status::OK();
  return files_.Remove(checksum, context_.counters);
}

arrow::Result<std::set<std::string>> SideFiles::ReadSummary(const std::string& path) {
  std::set<std::string> named;
  const auto found = files_.Stat(path, context_.counters);
  // Rights on S3 may end at the table's prefix.
  if (IsAccessDenied(found.status())) return named;
  ARROW_RETURN_NOT_OK(found);
  if (found->type != FileInfo::kFile) return named;
  ARROW_ASSIGN_OR_RAISE(const auto file, files_.Open(*found, context_.counters));
  const auto footer = pq::ReadFooterStruct(*file, context_.counters);
  // Other tools use the same name for files of other formats.
  if (footer.status().IsInvalid()) return named;
  ARROW_RETURN_NOT_OK(footer);
  for (const pq::ThriftStruct& group : footer->Structs(pq::file_metadata::kRowGroups)) {
    for (const pq::ThriftStruct& chunk : group.Structs(pq::row_group::kColumns)) {
      named.emplace(chunk.Binary(pq::column_chunk::kFilePath));
    }
  }
  return named;
}

arrow::Status SideFiles::FindSummaries(const std::string& path) {
  for (std::string_view folder = ParentPath(path); !folder.empty(); folder = ParentPath(folder)) {
    const std::string summary = JoinPath(folder, "_metadata");
    if (!summaries_.contains(summary)) {
      ARROW_ASSIGN_OR_RAISE(summaries_[summary], ReadSummary(summary));
    }
    const std::set<std::string>& named = summaries_[summary];
    const bool names_file = named.contains(path.substr(JoinPath(folder, "").size()));
    if (!names_file && !named.contains("")) continue;
    const std::string real_folder = RealPath(std::string(folder));
    if (IsWithin(real_folder, RealPath(root_))) {
      stale_.insert(JoinPath(real_folder, "_metadata"));
    } else if (names_file) {
      return Invalid(
          "\"{}\" holds statistics of \"{}\", but lies outside the path; remove it, or give its "
          "folder as the path",
          summary, path);
    }
  }
  return arrow::Status::OK();
}

arrow::Status SideFiles::RemoveFor(const std::string& path) {
  ARROW_RETURN_NOT_OK(RemoveChecksum(path));
  for (const std::string& summary : std::exchange(stale_, {})) {
    ARROW_RETURN_NOT_OK(RemoveChecksum(summary));
    ARROW_RETURN_NOT_OK(files_.Remove(summary, context_.counters));
    if (!IsRemotePath(summary))
      ARROW_RETURN_NOT_OK(LocalDisk()->SyncFolder(std::string(ParentPath(summary))));
    context_.Warn(fmt::format("removed \"{}\", which held statistics of the erased rows", summary));
  }
  return arrow::Status::OK();
}

}  // namespace hayfork
