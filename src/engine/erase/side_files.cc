#include "engine/erase/side_files.h"

#include <map>

#include "core/parquet/rewrite/footer_fields.h"
#include "core/parquet/rewrite/thrift_struct.h"
#include "core/storage/disk.h"
#include "core/storage/links.h"
#include "core/storage/path.h"

namespace hayfork {
namespace {

arrow::Status RemoveChecksum(FileSystem& files, const std::string& path, IoCounters& counters) {
  const std::string checksum = JoinPath(ParentPath(path), fmt::format(".{}.crc", BaseName(path)));
  ARROW_ASSIGN_OR_RAISE(const FileInfo found, files.Stat(checksum, counters));
  if (found.type != FileInfo::kFile) return arrow::Status::OK();
  return files.Remove(checksum, counters);
}

/// Returns the paths that a `_metadata` file names, relative to its folder. A row group without a
/// path gives "".
arrow::Result<std::set<std::string>> ReadSummary(FileSystem& files, const std::string& path,
                                                 IoCounters& counters) {
  std::set<std::string> named;
  const auto found = files.Stat(path, counters);
  // Rights on S3 may end at the table's prefix.
  if (IsAccessDenied(found.status())) return named;
  ARROW_RETURN_NOT_OK(found);
  if (found->type != FileInfo::kFile) return named;
  ARROW_ASSIGN_OR_RAISE(const auto file, files.Open(*found, counters));
  const auto footer = pq::ReadFooterStruct(*file, counters);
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

}  // namespace

arrow::Result<std::set<std::string>> FindStaleSummaries(const FolderTable& table,
                                                        std::span<const FileEdit> edits,
                                                        const ReadContext& context) {
  std::vector<std::string> paths;
  for (const FileEdit& edit : edits) paths.insert(paths.end(), {edit.real_path, edit.listed.path});
  std::map<std::string, std::set<std::string>> read;
  std::set<std::string> stale;
  for (const std::string& path : paths) {
    for (std::string_view folder = ParentPath(path); !folder.empty(); folder = ParentPath(folder)) {
      const std::string summary = JoinPath(folder, "_metadata");
      if (!read.contains(summary)) {
        ARROW_ASSIGN_OR_RAISE(read[summary],
                              ReadSummary(table.layout().storage(), summary, context.counters));
      }
      const std::set<std::string>& named = read[summary];
      const bool names_file = named.contains(path.substr(JoinPath(folder, "").size()));
      if (!names_file && !named.contains("")) continue;
      const std::string real_folder = RealPath(std::string(folder));
      if (IsWithin(real_folder, RealPath(table.root()))) {
        stale.insert(JoinPath(real_folder, "_metadata"));
      } else if (names_file) {
        return Invalid(
            "\"{}\" holds statistics of \"{}\", but lies outside the path; remove it, or give its "
            "folder as the path",
            summary, path);
      }
    }
  }
  return stale;
}

arrow::Status RemoveSideFiles(FileSystem& files, const FileEdit& edit,
                              const std::set<std::string>& summaries, const ReadContext& context) {
  for (const std::string& path : std::set{edit.real_path, edit.listed.path})
    ARROW_RETURN_NOT_OK(RemoveChecksum(files, path, context.counters));
  for (const std::string& summary : summaries) {
    ARROW_RETURN_NOT_OK(RemoveChecksum(files, summary, context.counters));
    ARROW_RETURN_NOT_OK(files.Remove(summary, context.counters));
    if (!IsRemotePath(summary))
      ARROW_RETURN_NOT_OK(LocalDisk()->SyncFolder(std::string(ParentPath(summary))));
    context.Warn(fmt::format("removed \"{}\", which held statistics of the erased rows", summary));
  }
  return arrow::Status::OK();
}

}  // namespace hayfork
