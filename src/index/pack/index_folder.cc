#include "index/pack/index_folder.h"

#include <utility>

#include "index/pack/folder_contents.h"

namespace hayfork {

using packs::FolderContents;

arrow::Result<std::shared_ptr<const IndexFolder>> IndexFolder::Open(
    std::shared_ptr<FileSystem> storage, const std::string& folder,
    std::span<const FileInfo> listing, const ReadContext& context) {
  ARROW_ASSIGN_OR_RAISE(FolderContents contents,
                        FolderContents::Read(std::move(storage), folder, listing, context));
  for (const std::string& warning : contents.warnings) context.Warn(warning);
  return std::make_shared<const IndexFolder>(
      std::make_shared<const FolderContents>(std::move(contents)));
}

IndexFolder::IndexFolder(std::shared_ptr<const FolderContents> contents)
    : contents_(std::move(contents)) {}

std::span<const StoredIndex> IndexFolder::definitions() const { return contents_->indexes; }

std::span<const std::string> IndexFolder::warnings() const { return contents_->warnings; }

arrow::Result<std::shared_ptr<const Coverage>> IndexFolder::Cover(
    std::string_view root, std::span<const FileInfo> files, const ReadContext& context) const {
  return Coverage::Make(*contents_, root, files, context);
}

arrow::Result<std::set<std::string>> IndexFolder::KnownPaths(const ReadContext& context) const {
  std::set<std::string> paths;
  for (const packs::Pack& pack : contents_->packs) {
    auto names = pack.ReadNames(context);
    if (packs::IsUnusable(names.status())) continue;
    ARROW_RETURN_NOT_OK(names);
    for (packs::NamedFile& file : *names) paths.insert(std::move(file.path));
  }
  return paths;
}

}  // namespace hayfork
