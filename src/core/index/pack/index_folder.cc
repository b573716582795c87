#include "core/index/pack/index_folder.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/index/pack/folder_contents.h"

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

arrow::Result<std::vector<std::vector<std::string>>> IndexFolder::PathsOfOtherSchemas(
    const std::set<std::string_view>& known, const std::function<bool(std::string_view)>& wanted,
    const ReadContext& context) const {
  std::map<std::string, std::vector<std::string>> by_schema;
  const auto add = [&](const packs::Pack& pack) -> arrow::Status {
    ARROW_ASSIGN_OR_RAISE(const auto layout, pack.LoadLayout(context));
    const auto is_known = [&](const std::string& schema) { return known.contains(schema); };
    if (std::ranges::all_of(layout->schemas, is_known)) return arrow::Status::OK();
    ARROW_ASSIGN_OR_RAISE(const auto names, pack.ReadNames(context));
    // The first and the last, as old files are removed and new ones rewritten.
    std::map<uint32_t, std::pair<size_t, size_t>> ends;
    for (size_t i = 0; i < std::min(names.size(), layout->files()); ++i) {
      if (wanted(names[i].path))
        ends.try_emplace(layout->schema_of[i], i, i).first->second.second = i;
    }
    for (const auto& [number, files] : ends) {
      if (is_known(layout->schemas[number])) continue;
      std::vector<std::string>& paths = by_schema[layout->schemas[number]];
      paths.insert(paths.end(), {names[files.first].path, names[files.second].path});
    }
    return arrow::Status::OK();
  };
  for (const packs::Pack& pack : contents_->packs) {
    if (const arrow::Status status = add(pack); !packs::IsUnusable(status))
      ARROW_RETURN_NOT_OK(status);
  }
  std::vector<std::vector<std::string>> paths;
  paths.reserve(by_schema.size());
  for (auto& [schema, own] : by_schema) paths.push_back(std::move(own));
  return paths;
}

}  // namespace hayfork
