#include "core/index/pack/folder_contents.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "core/base/names.h"
#include "core/index/kind.h"
#include "core/index/pack/format/envelope.h"

namespace hayfork::packs {
namespace {

/// The file of a definition or a pack, and its contents once its head has been read.
struct FolderEntry {
  FileName name;
  const FileInfo* info = nullptr;
  std::optional<StoredIndex> index;
  std::optional<Pack> pack;
};

arrow::Status ReadEntry(BlockFile file, const ReadContext& context, Reach reach,
                        FolderEntry* entry) {
  if (entry->name.role == FileName::kPack) {
    ARROW_ASSIGN_OR_RAISE(entry->pack, Pack::Open(std::move(file), entry->name.id, context, reach));
    return arrow::Status::OK();
  }
  ARROW_ASSIGN_OR_RAISE(const std::string head, ReadHead(file, context, reach));
  ARROW_ASSIGN_OR_RAISE(StoredIndex index, DecodeDefinition(head));
  if (index.id != entry->name.id) return Damaged("it holds another index than it is named for");
  entry->index = std::move(index);
  return arrow::Status::OK();
}

void ChooseIndexes(FolderContents* contents) {
  std::set<std::string> names;
  for (const StoredIndex& index : contents->recorded) {
    if (!names.insert(AsciiLower(index.name)).second) {
      contents->dead_ids.insert(index.id);
    } else if (const auto kind = FindIndexKind(index.kind);
               kind.ok() && (*kind)->stored != nullptr) {
      contents->indexes.push_back(index);
    } else {
      contents->warnings.push_back(fmt::format(
          R"(index "{}" is not used: its kind, "{}", is from a later release of Hayfork)",
          index.name, index.kind));
    }
  }
}

void ChoosePacks(std::vector<Pack> packs, FolderContents* contents) {
  std::set<std::string> replaced;
  for (const Pack& pack : packs) {
    replaced.insert(pack.head().replaces.begin(), pack.head().replaces.end());
  }
  std::ranges::stable_sort(packs, std::greater(),
                           [](const Pack& pack) { return pack.info().size; });
  for (Pack& pack : packs) {
    (replaced.contains(pack.head().id) ? contents->replaced : contents->packs)
        .push_back(std::move(pack));
  }
}

void WarnOfLaterSections(FolderContents* contents) {
  for (const StoredIndex& index : contents->indexes) {
    const int known = (*FindIndexKind(index.kind))->stored->version();
    for (const Pack& pack : contents->packs) {
      for (const SectionEntry& section : pack.head().sections) {
        if (section.label.index_id != index.id || section.label.version <= known) continue;
        contents->warnings.push_back(fmt::format(
            R"(index "{}" is not used in "{}": it has version {}, from a later release of Hayfork)",
            index.name, pack.info().path, section.label.version));
      }
    }
  }
}

}  // namespace

arrow::Result<FolderContents> FolderContents::Read(std::shared_ptr<FileSystem> storage,
                                                   const std::string& folder,
                                                   std::span<const FileInfo> listing,
                                                   const ReadContext& context) {
  FolderContents contents{.storage = std::move(storage)};
  std::vector<FolderEntry> entries;
  for (const FileInfo& info : listing) {
    std::optional<FileName> name = FileName::Parse(folder, info.path);
    if (info.type == FileInfo::kFolder) continue;
    if (!name) {
      const std::string_view other = RelativePath(folder, info.path);
      if (other.starts_with(".hayfork-") && other.ends_with(".tmp")) {
        contents.scraps.push_back(info);
      }
      continue;
    }
    if (name->role == FileName::kDefinition) contents.listed_ids.insert(name->id);
    if (name->role == FileName::kDrop) {
      contents.dropped_ids.insert(name->id);
    } else if (name->role == FileName::kSpill) {
      contents.scraps.push_back(info);
    } else if (name->role == FileName::kPurge) {
      contents.purge_notices.push_back(info.path);
    } else if (name->role == FileName::kDraft) {
      contents.drafts.push_back(info);
    } else {
      entries.push_back({std::move(*name), &info});
    }
  }
  contents.dead_ids = contents.dropped_ids;
  std::erase_if(
      entries, [&](const FolderEntry& entry) { return contents.dead_ids.contains(entry.name.id); });
  std::ranges::sort(entries, {},
                    [](const FolderEntry& entry) -> const std::string& { return entry.name.id; });

  const auto read = [&](size_t i, Reach reach) {
    return ReadEntry({contents.storage, *entries[i].info}, context, reach, &entries[i]);
  };
  ARROW_ASSIGN_OR_RAISE(const auto faults, LoadEach(*contents.storage, entries.size(), read));

  std::vector<Pack> packs;
  for (size_t i = 0; i < entries.size(); ++i) {
    FolderEntry& entry = entries[i];
    if (entry.index) contents.recorded.push_back(std::move(*entry.index));
    if (entry.pack) packs.push_back(std::move(*entry.pack));
    if (faults[i].ok()) continue;
    contents.warnings.push_back(DescribeUnusable(entry.info->path, faults[i]));
    if (IsAccessDenied(faults[i])) contents.denied = faults[i];
    if (entry.name.role != FileName::kPack) continue;
    if (IsDamaged(faults[i])) contents.damaged_packs.push_back(*entry.info);
    if (faults[i].IsNotImplemented()) contents.later_pack = entry.info->path;
  }
  ChooseIndexes(&contents);
  ChoosePacks(std::move(packs), &contents);
  WarnOfLaterSections(&contents);
  return contents;
}

arrow::Result<FolderContents> FolderContents::List(std::shared_ptr<FileSystem> storage,
                                                   const std::string& folder,
                                                   const ReadContext& context) {
  auto listing = storage->ListChildren(folder, context.counters);
  if (IsNotFound(listing.status())) return FolderContents{.storage = std::move(storage)};
  ARROW_RETURN_NOT_OK(listing);
  ARROW_ASSIGN_OR_RAISE(FolderContents contents,
                        Read(std::move(storage), folder, *listing, context));
  ARROW_RETURN_NOT_OK(contents.denied);
  return contents;
}

}  // namespace hayfork::packs
