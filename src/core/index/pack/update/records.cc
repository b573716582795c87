// The small files of a folder of indexes, which add an index, drop one, or announce a purge.

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/index/kind.h"
#include "core/index/pack/maintenance.h"
#include "core/index/pack/update/job.h"

namespace hayfork::packs {
namespace {

/// Returns whether `known` has this very index. It fails if `known` has another of that name.
arrow::Result<bool> HasIndex(std::span<const StoredIndex> known, StoredIndex index) {
  const auto found = std::ranges::find_if(
      known, [&](const StoredIndex& other) { return SameName(other.name, index.name); });
  if (found == known.end()) return false;
  index.id = found->id;
  index.name = found->name;
  // Columns that have ids may have been renamed since.
  if (!index.field_ids.empty()) index.columns = found->columns;
  if (index == *found) return true;
  return arrow::Status::AlreadyExists(fmt::format(
      "there is already another index named \"{}\"; drop it, or choose another name", index.name));
}

arrow::Status CheckRecord(StoredIndex& index) {
  ARROW_ASSIGN_OR_RAISE(const IndexKind* kind, FindIndexKind(index.kind));
  index.kind = kind->name;
  if (kind->stored == nullptr) return Invalid("{} cannot index files", kind->name);
  if (index.columns.empty()) return Invalid("an index needs a column");
  if (index.fragment_rows < 1 || index.fragment_rows > kMaxFragmentRows) {
    return Invalid("fragment_rows must be from 1 to {}, not {}", kMaxFragmentRows,
                   index.fragment_rows);
  }
  return arrow::Status::OK();
}

arrow::Status RemoveDroppedPacks(Job& job, const FolderContents& contents) {
  std::vector<Pack> packs = contents.replaced;
  packs.insert(packs.end(), contents.packs.begin(), contents.packs.end());
  for (const FileInfo& draft : contents.drafts) {
    const arrow::Result<Pack> pack = job.OpenPack(draft);
    if (IsUnusable(pack.status())) continue;
    ARROW_RETURN_NOT_OK(pack);
    packs.push_back(*pack);
  }
  for (const Pack& pack : packs) {
    const auto is_dead = [&](const SectionEntry& section) {
      return contents.dead_ids.contains(section.label.index_id);
    };
    if (std::ranges::all_of(pack.head().sections, is_dead)) {
      ARROW_RETURN_NOT_OK(job.Remove(pack.info().path));
    }
  }
  return arrow::Status::OK();
}

}  // namespace
}  // namespace hayfork::packs

namespace hayfork {

arrow::Status AddIndexes(const IndexLocation& location, std::vector<StoredIndex> indexes,
                         const ReadContext& context, const UpdateOptions& options) {
  packs::Job job(location, context, options);
  ARROW_ASSIGN_OR_RAISE(packs::FolderContents contents, job.List());
  std::vector<StoredIndex> known = std::move(contents.recorded);
  const size_t existing = known.size();
  for (StoredIndex& index : indexes) {
    ARROW_RETURN_NOT_OK(At(fmt::format("index \"{}\"", index.name), packs::CheckRecord(index)));
    ARROW_ASSIGN_OR_RAISE(const bool exists, packs::HasIndex(known, index));
    if (exists) continue;
    // The id must sort after all others, whatever the clocks say.
    index.id =
        job.NewId(std::max(job.Now(), known.empty() ? 0 : packs::TimeOfId(known.back().id) + 1));
    known.push_back(index);
  }
  const std::span<const StoredIndex> added = std::span(known).subspan(existing);
  if (added.empty()) return arrow::Status::OK();
  for (const StoredIndex& index : added) {
    ARROW_RETURN_NOT_OK(
        job.WriteRecord({index.id, packs::FileName::kDefinition}, packs::EncodeDefinition(index)));
  }
  // Another process may have taken a name meanwhile.
  ARROW_ASSIGN_OR_RAISE(contents, job.List());
  for (const StoredIndex& index : added) {
    ARROW_RETURN_NOT_OK(packs::HasIndex(contents.recorded, index));
  }
  return arrow::Status::OK();
}

arrow::Status DropIndex(const IndexLocation& location, std::string_view name,
                        const ReadContext& context) {
  packs::Job job(location, context, {});
  ARROW_ASSIGN_OR_RAISE(packs::FolderContents contents, job.List());
  bool found = false;
  // The one in force goes last, so that none that lost the name to it ever takes its place.
  for (const StoredIndex& index : std::views::reverse(contents.recorded)) {
    if (!SameName(index.name, name)) continue;
    found = true;
    ARROW_RETURN_NOT_OK(job.WriteRecord({index.id, packs::FileName::kDrop}, ""));
    contents.dead_ids.insert(index.id);
  }
  if (!found) return arrow::Status::KeyError(fmt::format("there is no index named \"{}\"", name));
  ARROW_RETURN_NOT_OK(packs::RemoveDroppedPacks(job, contents));
  ARROW_ASSIGN_OR_RAISE(contents, job.List());
  if (contents.recorded.empty()) {
    // A folder counts as a table's index folder for as long as it has a file.
    for (const std::string& path : contents.purge_notices) ARROW_RETURN_NOT_OK(job.Remove(path));
  }
  return packs::RemoveSpentDrops(job, contents);
}

arrow::Status AnnouncePurge(const IndexLocation& location, const ReadContext& context) {
  packs::Job job(location, context, {});
  ARROW_ASSIGN_OR_RAISE(const packs::FolderContents contents, job.List());
  ARROW_RETURN_NOT_OK(job.WriteRecord({job.NewId(), packs::FileName::kPurge}, ""));
  for (const std::string& path : contents.purge_notices) ARROW_RETURN_NOT_OK(job.Remove(path));
  return arrow::Status::OK();
}

}  // namespace hayfork
