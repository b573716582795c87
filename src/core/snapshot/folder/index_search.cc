#include "core/snapshot/folder/index_search.h"

#include <algorithm>
#include <utility>

#include <arrow/buffer.h>

#include "core/base/error.h"
#include "core/storage/digest.h"
#include "core/storage/path.h"

namespace hayfork {
namespace {

using FoundHome = arrow::Result<std::optional<IndexHome>>;

/// Returns the candidates under `index_dir` for `root` and each folder above it, nearest first.
std::vector<IndexPlace> PlacesUnder(const std::string& index_dir, std::string_view root) {
  const bool is_place = index_dir.ends_with(kIndexFolderSuffix);
  std::vector<IndexPlace> places;
  for (std::string_view data = root; !data.empty(); data = ParentPath(data)) {
    const std::string name = std::string(BaseName(data)).append(kIndexFolderSuffix);
    if (is_place && name == BaseName(index_dir)) return {{index_dir, std::string(data)}};
    places.push_back({JoinPath(index_dir, name), std::string(data)});
  }
  if (is_place) return {{index_dir, std::string(root)}};
  return places;
}

constexpr std::string_view kMarkSuffix = ".root";

std::string MarkOf(const IndexPlace& place) {
  const auto digest = static_cast<uint64_t>(DigestText(place.data_root));
  return JoinPath(place.path, fmt::format("{:016x}{}", digest, kMarkSuffix));
}

/// Beside a partition, an index folder would lie inside the table, where other readers trip on it.
std::string_view AbovePartitions(std::string_view root) {
  while (BaseName(root).find('=') != std::string_view::npos &&
         !ParentPath(ParentPath(root)).empty()) {
    root = ParentPath(root);
  }
  return root;
}

FoundHome FindUnderIndexDir(Storage& storage, const FileSource& source, std::string_view root,
                            IoCounters& counters) {
  ARROW_ASSIGN_OR_RAISE(const std::string index_dir, NormalizePath(source.index_dir));
  ARROW_ASSIGN_OR_RAISE(auto files, storage.For(index_dir, source.storage_options));
  ARROW_ASSIGN_OR_RAISE(auto place, FindIndexPlace(*files, PlacesUnder(index_dir, root), counters));
  if (!place) return std::nullopt;
  if (place->path != index_dir && !IsWithin(place->data_root, AbovePartitions(root)) &&
      std::ranges::count(place->files, MarkOf(*place), &FileInfo::path) == 0) {
    return std::nullopt;
  }
  return IndexHome{std::move(files), *std::move(place)};
}

FoundHome FindBeside(Storage& storage, const FileSource& source, std::string_view root,
                     IoCounters& counters) {
  ARROW_ASSIGN_OR_RAISE(auto files, storage.For(source.paths[0], source.storage_options));
  ARROW_ASSIGN_OR_RAISE(auto place, FindIndexPlace(*files, IndexPlaces(root), counters));
  if (!place) return std::nullopt;
  return IndexHome{std::move(files), *std::move(place)};
}

}  // namespace

FoundHome FindIndexHome(Storage& storage, const FileSource& source, std::string_view root,
                        IoCounters& counters) {
  if (!source.index_dir.empty()) {
    FoundHome found = FindUnderIndexDir(storage, source, root, counters);
    if (!found.ok() || *found) return found;
  }
  return FindBeside(storage, source, root, counters);
}

arrow::Result<bool> HoldsIndexes(FileSystem& files, const std::string& folder,
                                 IoCounters& counters) {
  const auto found = files.ListChildren(folder, counters);
  if (found.ok()) return !found->empty();
  if (IsNotFound(found.status()) || (IsRemotePath(folder) && IsAccessDenied(found.status()))) {
    return false;
  }
  return found.status().WithMessage(found.status().message(),
                                    "; its indexes may hold values of the data, so run this as a "
                                    "user who can change them");
}

arrow::Result<std::vector<IndexHome>> FindAllIndexHomes(Storage& storage, const FileSource& source,
                                                        std::span<const std::string> index_dirs,
                                                        std::string_view root,
                                                        IoCounters& counters) {
  std::vector<IndexHome> homes;
  FileSource elsewhere = source;
  for (const std::string& index_dir : index_dirs) {
    elsewhere.index_dir = index_dir;
    ARROW_ASSIGN_OR_RAISE(auto home, FindUnderIndexDir(storage, elsewhere, root, counters));
    if (home) homes.push_back(*std::move(home));
  }
  ARROW_ASSIGN_OR_RAISE(const auto files, storage.For(source.paths[0], source.storage_options));
  for (IndexPlace& place : IndexPlaces(root)) {
    ARROW_ASSIGN_OR_RAISE(const bool exists, HoldsIndexes(*files, place.path, counters));
    if (exists) homes.push_back({files, std::move(place)});
  }
  return homes;
}

arrow::Result<std::vector<std::string>> MarkedDataRoots(FileSystem& files,
                                                        const std::string& folder,
                                                        IoCounters& counters) {
  ARROW_ASSIGN_OR_RAISE(const auto listing, ListIndexFolder(files, folder, counters));
  std::vector<std::string> roots;
  for (const FileInfo& info : listing) {
    if (!info.path.ends_with(kMarkSuffix)) continue;
    ARROW_ASSIGN_OR_RAISE(const auto mark, files.OpenImmutable(info, counters));
    ARROW_ASSIGN_OR_RAISE(const auto text, mark->Read({0, info.size}, counters));
    roots.push_back(text->ToString());
  }
  return roots;
}

arrow::Status MarkDataRoot(const IndexHome& home, IoCounters& counters) {
  ARROW_ASSIGN_OR_RAISE(const auto mark, home.storage->Create(MarkOf(home.place), counters));
  ARROW_RETURN_NOT_OK(mark->Write(home.place.data_root));
  return mark->Commit();
}

arrow::Result<IndexHome> ChooseIndexHome(Storage& storage, const FileSource& source,
                                         std::string_view root, IoCounters& counters) {
  const bool beside = source.index_dir.empty();
  ARROW_ASSIGN_OR_RAISE(std::optional<IndexHome> found,
                        (beside ? FindBeside : FindUnderIndexDir)(storage, source, root, counters));
  if (found) return *std::move(found);
  if (root.ends_with("://")) return Invalid("files in several buckets cannot share an index");

  std::vector<IndexPlace> places = IndexPlaces(AbovePartitions(root));
  if (!beside) {
    ARROW_ASSIGN_OR_RAISE(const std::string index_dir, NormalizePath(source.index_dir));
    places = PlacesUnder(index_dir, AbovePartitions(root));
  }
  if (places.empty()) {
    return Invalid(
        "there is no room for indexes beside \"{}\"; name a place with --index-dir or SET "
        "index_dir",
        root);
  }
  ARROW_ASSIGN_OR_RAISE(auto files, storage.For(places[0].path, source.storage_options));
  return IndexHome{std::move(files), std::move(places[0])};
}

}  // namespace hayfork
