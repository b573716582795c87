#include "core/index/pack/coverage.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "core/index/pack/folder_contents.h"
#include "core/index/pack/format/envelope.h"
#include "core/index/pack/packed_index.h"
#include "core/storage/digest.h"

namespace hayfork::packs {

struct MatchedPack {
  Pack pack;
  std::shared_ptr<const PackLayout> layout;
  /// For each of the pack's files, the place in the listing, or kNotListed.
  std::vector<int64_t> listed;
};

namespace {

constexpr int64_t kNotListed = -1;

/// The stamps of the listed files.
class StampedListing {
 public:
  StampedListing(std::string_view root, std::span<const FileInfo> files)
      : root_(root), files_(files) {
    stamps_.reserve(files.size());
    for (const FileInfo& file : files) {
      stamps_.push_back(StampOf(RelativePath(root, file.path), file.size, file.identity));
    }
  }

  /// Returns where a pack's files start, if they are all listed one after another in its order.
  int64_t FindAll(const PackHead& head) const {
    const auto first = std::ranges::find(stamps_, head.first_stamp);
    if (stamps_.end() - first < head.files) return kNotListed;
    if (DigestOfStamps({first, first + head.files}) != head.stamps_digest) return kNotListed;
    return first - stamps_.begin();
  }

  int64_t Find(const Stamp& stamp) {
    if (places_.empty()) {
      places_.reserve(stamps_.size());
      for (size_t i = 0; i < stamps_.size(); ++i) places_.emplace(stamps_[i], i);
    }
    const auto found = places_.find(stamp);
    return found == places_.end() ? kNotListed : found->second;
  }

  /// Finds the object on S3 that has this stamp if its ETag is left out of its identity.
  int64_t FindUntagged(const Stamp& stamp) {
    if (!untagged_places_) {
      untagged_places_.emplace();
      for (size_t i = 0; i < files_.size(); ++i) {
        const FileInfo& file = files_[i];
        if (file.version.empty() || file.identity != ObjectIdentity(file)) continue;
        untagged_places_->emplace(
            StampOf(RelativePath(root_, file.path), file.size, UntaggedIdentity(file)), i);
      }
    }
    const auto found = untagged_places_->find(stamp);
    return found == untagged_places_->end() ? kNotListed : found->second;
  }

 private:
  using Places = std::unordered_map<Stamp, int64_t, StampHash>;

  std::string_view root_;
  std::span<const FileInfo> files_;
  std::vector<Stamp> stamps_;
  Places places_;
  std::optional<Places> untagged_places_;
};

/// Fills in the layout and the places of each of `packs`, and returns the fault of each. It takes
/// one round trip, and a second if some stamps lack the ETag, to read that from the packs' names.
arrow::Result<std::vector<arrow::Status>> MatchPacks(std::span<MatchedPack> packs,
                                                     std::string_view root,
                                                     std::span<const FileInfo> files,
                                                     const ReadContext& context) {
  FileSystem& storage = packs.front().pack.storage();
  StampedListing listing(root, files);
  std::vector<int64_t> starts(packs.size());
  for (size_t i = 0; i < packs.size(); ++i) starts[i] = listing.FindAll(packs[i].pack.head());

  // A pack's stamps are needed only if its files are not consecutive in the listing.
  std::vector<std::shared_ptr<const PackStamps>> stamps(packs.size());
  const auto load = [&](size_t task, Reach reach) {
    const size_t i = task / 2;
    if (task % 2 == 0) return packs[i].pack.LoadLayout(context, reach).Value(&packs[i].layout);
    if (starts[i] != kNotListed) return arrow::Status::OK();
    return packs[i].pack.LoadStamps(context, reach).Value(&stamps[i]);
  };
  ARROW_ASSIGN_OR_RAISE(const auto loads, LoadEach(storage, 2 * packs.size(), load));

  std::vector<arrow::Status> faults(packs.size());
  // For some packs, the files whose stamps match the listing but for the ETag.
  std::map<size_t, std::vector<size_t>> untagged;
  for (size_t i = 0; i < packs.size(); ++i) {
    faults[i] = loads[2 * i] & loads[2 * i + 1];
    if (!faults[i].ok()) continue;
    std::vector<int64_t>& listed = packs[i].listed;
    listed.resize(packs[i].layout->files());
    std::iota(listed.begin(), listed.end(), starts[i]);
    for (size_t file = 0; stamps[i] && file < listed.size(); ++file) {
      listed[file] = listing.Find(stamps[i]->stamps[file]);
      if (listed[file] != kNotListed) continue;
      listed[file] = listing.FindUntagged(stamps[i]->stamps[file]);
      if (listed[file] != kNotListed) untagged[i].push_back(file);
    }
  }

  ARROW_RETURN_NOT_OK(ForEachConcurrently(storage, std::ssize(untagged), [&](int64_t task) {
    const auto& [i, unsure] = *std::next(untagged.begin(), task);
    const auto names = packs[i].pack.ReadNames(context);
    faults[i] = names.status();
    if (!names.ok()) return IsUnusable(faults[i]) ? arrow::Status::OK() : faults[i];
    for (const size_t file : unsure) {
      int64_t& place = packs[i].listed[file];
      if (!(*names)[file].Describes(files[place])) place = kNotListed;
    }
    return arrow::Status::OK();
  }));
  return faults;
}

arrow::Result<StoredMap> DecodeMap(size_t, std::string_view payload) {
  ByteReader in(payload);
  StoredMap stored{std::string(in.String()), std::string(in.Rest())};
  if (!in.ok()) return Damaged("a map is malformed");
  return stored;
}

}  // namespace
}  // namespace hayfork::packs

namespace hayfork {

using namespace packs;

Coverage::Coverage(std::vector<MatchedPack> packs, size_t files, std::vector<std::string> warnings)
    : packs_(std::move(packs)), places_(files), warnings_(std::move(warnings)) {
  for (int32_t pack = 0; pack < std::ssize(packs_); ++pack) {
    for (uint32_t file = 0; file < packs_[pack].listed.size(); ++file) {
      const int64_t place = packs_[pack].listed[file];
      if (place != kNotListed && places_[place].pack < 0) places_[place] = {pack, file};
    }
  }
}

Coverage::~Coverage() = default;

arrow::Result<std::shared_ptr<const Coverage>> Coverage::Make(const FolderContents& contents,
                                                              std::string_view root,
                                                              std::span<const FileInfo> files,
                                                              const ReadContext& context) {
  std::vector<MatchedPack> packs;
  std::vector<std::string> warnings;
  if (!files.empty() && !contents.packs.empty()) {
    for (const Pack& pack : contents.packs) packs.push_back({pack});
    ARROW_ASSIGN_OR_RAISE(const auto faults, MatchPacks(packs, root, files, context));
    for (size_t i = 0; i < packs.size(); ++i) {
      if (faults[i].ok()) continue;
      context.Warn(warnings.emplace_back(DescribeUnusable(packs[i].pack.info().path, faults[i])));
      packs[i].listed.clear();
    }
  }
  std::erase_if(packs, [](const MatchedPack& pack) {
    return std::ranges::all_of(pack.listed, [](int64_t place) { return place == kNotListed; });
  });
  return std::make_shared<const Coverage>(std::move(packs), files.size(), std::move(warnings));
}

std::shared_ptr<const Coverage> Coverage::Only(
    const std::function<bool(size_t file, std::string_view schema)>& accepts) const {
  std::vector<MatchedPack> packs = packs_;
  for (auto& [pack, layout, listed] : packs) {
    for (size_t file = 0; file < listed.size(); ++file) {
      if (listed[file] == kNotListed) continue;
      if (!accepts(listed[file], layout->SchemaOf(file))) listed[file] = kNotListed;
    }
  }
  return std::make_shared<const Coverage>(std::move(packs), places_.size(), warnings_);
}

std::optional<KnownFile> Coverage::file(size_t i) const {
  const Place place = places_[i];
  if (place.pack < 0) return std::nullopt;
  const PackLayout& layout = *packs_[place.pack].layout;
  return KnownFile{layout.SchemaOf(place.file), layout.GroupsOf(place.file),
                   &packs_[place.pack].pack.info()};
}

arrow::Result<std::vector<std::shared_ptr<const StoredMap>>> Coverage::ReadMaps(
    std::span<const RowGroupRef> row_groups, const ReadContext& context) const {
  struct Request {
    std::vector<BlockRef> blocks;
    std::vector<size_t> places;
  };
  std::vector<Request> requests(packs_.size());
  for (size_t i = 0; i < row_groups.size(); ++i) {
    const Place place = places_[row_groups[i].file];
    if (place.pack < 0) continue;
    const PackLayout& layout = *packs_[place.pack].layout;
    if (row_groups[i].row_group >= layout.GroupsOf(place.file).size()) continue;
    Request& request = requests[place.pack];
    request.blocks.push_back(
        layout.MapOf(layout.first_group[place.file] + row_groups[i].row_group));
    request.places.push_back(i);
  }
  std::vector<std::shared_ptr<const StoredMap>> maps(row_groups.size());
  if (packs_.empty()) return maps;
  const auto load = [&](size_t i, Reach reach) {
    const auto& [blocks, places] = requests[i];
    if (blocks.empty()) return arrow::Status::OK();
    ARROW_ASSIGN_OR_RAISE(const auto loaded,
                          packs_[i].pack.Table(context, reach).Load<StoredMap>(blocks, DecodeMap));
    for (size_t k = 0; k < loaded.size(); ++k) maps[places[k]] = loaded[k];
    return arrow::Status::OK();
  };
  ARROW_ASSIGN_OR_RAISE(const auto faults,
                        LoadEach(packs_.front().pack.storage(), packs_.size(), load));
  for (size_t i = 0; i < packs_.size(); ++i) {
    if (!faults[i].ok()) context.Warn(DescribeUnusable(packs_[i].pack.info().path, faults[i]));
  }
  return maps;
}

CoveredIndex Coverage::MakeIndex(const StoredIndex& stored, const IndexDefinition& definition,
                                 std::span<const RowRange> file_rows) const {
  const SectionLabel wanted = SectionLabel::For(stored, definition);
  CoveredIndex covered;
  std::vector<bool> taken(file_rows.size());
  std::vector<PlacedSection> sections;
  for (const auto& [pack, layout, listed] : packs_) {
    const SectionEntry* section = pack.FindSection(wanted);
    if (section == nullptr) continue;
    PlacedSection placed{pack, section, layout, {*layout, stored.fragment_rows}};
    const int64_t files_before = covered.files;
    for (size_t file = 0; file < listed.size(); ++file) {
      const int64_t place = listed[file];
      if (place == kNotListed || taken[place]) continue;
      if (file_rows[place].size() != layout->RowsOf(file).size()) continue;
      taken[place] = true;
      ++covered.files;
      placed.Add(layout->RowsOf(file), file_rows[place].begin);
    }
    if (covered.files == files_before) continue;
    ++covered.packs;
    covered.rows += placed.rows;
    sections.push_back(std::move(placed));
  }
  std::vector<RowRange> uncovered;
  for (size_t i = 0; i < file_rows.size(); ++i) {
    if (!taken[i]) uncovered.push_back(file_rows[i]);
  }
  covered.index =
      MakePackedIndex(definition, std::move(sections), RowSet::Union(std::move(uncovered)));
  covered.bytes = covered.index->size_bytes();
  return covered;
}

}  // namespace hayfork
