#include "core/index/pack/index_folder.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/index/pack/folder_contents.h"

namespace hayfork {

using packs::FolderContents;

namespace {

/// Reads a pack's names through the cache, since opening a large table needs them more than once.
arrow::Result<std::shared_ptr<const std::vector<packs::NamedFile>>> CachedNames(
    const packs::Pack& pack, const ReadContext& context) {
  using Names = std::vector<packs::NamedFile>;
  std::string key = fmt::format("names {} {}", pack.head().id, pack.head().body_checksum);
  if (auto held = context.cache.Find<Names>(key)) return held;
  ARROW_ASSIGN_OR_RAISE(Names names, pack.ReadNames(context));
  size_t bytes = 0;
  for (const packs::NamedFile& file : names)
    bytes += sizeof(file) + file.path.size() + file.identity.size();
  auto shared = std::make_shared<const Names>(std::move(names));
  context.cache.Insert(std::move(key), shared, static_cast<int64_t>(bytes));
  return shared;
}

/// Calls `visit` for each pack in force, and carries on past those that turn out to be unusable.
arrow::Status ForEachUsablePack(const FolderContents& contents,
                                const std::function<arrow::Status(const packs::Pack&)>& visit) {
  for (const packs::Pack& pack : contents.packs) {
    const arrow::Status status = visit(pack);
    if (!packs::IsUnusable(status)) ARROW_RETURN_NOT_OK(status);
  }
  return arrow::Status::OK();
}

}  // namespace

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
  ARROW_RETURN_NOT_OK(ForEachUsablePack(*contents_, [&](const packs::Pack& pack) {
    ARROW_ASSIGN_OR_RAISE(const auto names, CachedNames(pack, context));
    for (const packs::NamedFile& file : *names) paths.insert(file.path);
    return arrow::Status::OK();
  }));
  return paths;
}

int64_t IndexFolder::CountKnownFiles() const {
  int64_t files = 0;
  for (const packs::Pack& pack : contents_->packs) files += pack.head().files;
  return files;
}

arrow::Status IndexFolder::ForEachKnownFile(const FileVisitor& visit,
                                            const ReadContext& context) const {
  return ForEachUsablePack(*contents_, [&](const packs::Pack& pack) {
    ARROW_ASSIGN_OR_RAISE(const auto layout, pack.LoadLayout(context));
    ARROW_ASSIGN_OR_RAISE(const auto names, CachedNames(pack, context));
    for (size_t i = 0; i < std::min(names->size(), layout->files()); ++i)
      visit((*names)[i].path, layout->SchemaOf(i), layout->RowsOf(i).size());
    return arrow::Status::OK();
  });
}

arrow::Result<std::vector<std::vector<std::string>>> IndexFolder::PathsOfOtherSchemas(
    const std::set<std::string_view>& known, const std::function<bool(std::string_view)>& wanted,
    const ReadContext& context) const {
  std::map<std::string, std::vector<std::string>> by_schema;
  const auto add = [&](const packs::Pack& pack) -> arrow::Status {
    ARROW_ASSIGN_OR_RAISE(const auto layout, pack.LoadLayout(context));
    const auto is_known = [&](const std::string& schema) { return known.contains(schema); };
    if (std::ranges::all_of(layout->schemas, is_known)) return arrow::Status::OK();
    ARROW_ASSIGN_OR_RAISE(const auto cached, CachedNames(pack, context));
    const std::vector<packs::NamedFile>& names = *cached;
    // Takes each schema's first and last file, since old files get removed and new ones rewritten.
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
  ARROW_RETURN_NOT_OK(ForEachUsablePack(*contents_, add));
  std::vector<std::vector<std::string>> paths;
  paths.reserve(by_schema.size());
  for (auto& [schema, own] : by_schema) paths.push_back(std::move(own));
  return paths;
}

}  // namespace hayfork
