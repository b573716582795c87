#include "core/index/pack/coverage.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "core/index/pack/folder_contents.h"
#include "core/index/pack/format/envelope.h"
#include "core/index/pack/packed_index.h"
#include "core/storage/digest.h"

namespace hayfork::packs {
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

  /// Where a pack's files start, if they are all listed, in a row and in its order.
  int64_t FindRun(const PackHead& head) const {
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

/// What was read of a pack to match it with the listing.
struct PackTable {
  int64_t run = kNotListed;
  arrow::Result<std::shared_ptr<const PackLayout>> layout = nullptr;
  /// The stamps are loaded only if the pack's files are not consecutive in the listing.
  arrow::Result<std::shared_ptr<const PackStamps>> stamps = nullptr;
  /// For each of the pack's files, the place in the listing, or kNotListed. Empty after a fault.
  std::vector<int64_t> listed;
  /// The files whose stamps match but for the ETag, each with its place in the listing.
  std::vector<std::pair<size_t, int64_t>> untagged;

  arrow::Status fault() const { return layout.status() & stamps.status(); }
};

arrow::Result<std::vector<PackTable>> LoadTables(const FolderContents& contents,
                                                 const StampedListing& listing,
                                                 const ReadContext& context) {
  std::vector<PackTable> tables(contents.packs.size());
  for (size_t i = 0; i < tables.size(); ++i) {
    tables[i].run = listing.FindRun(contents.packs[i].head());
  }
  ARROW_RETURN_NOT_OK(ForEachLoad(*contents.storage, 2 * tables.size(), [&](size_t i, Reach reach) {
    const Pack& pack = contents.packs[i / 2];
    PackTable& table = tables[i / 2];
    arrow::Status status;
    if (i % 2 == 0) {
      table.layout = pack.LoadLayout(context, reach);
      status = table.layout.status();
    } else if (table.run == kNotListed) {
      table.stamps = pack.LoadStamps(context, reach);
      status = table.stamps.status();
    }
    return IsUnusable(status) ? arrow::Status::OK() : status;
  }));
  return tables;
}

/// Fills each table's `listed`. For files whose stamps lack the ETag, that takes a round trip to
/// read it from the packs' names.
arrow::Status MatchTables(const FolderContents& contents, std::span<const FileInfo> files,
                          StampedListing& listing, std::span<PackTable> tables,
                          const ReadContext& context) {
  std::vector<size_t> with_untagged;
  for (size_t i = 0; i < tables.size(); ++i) {
    PackTable& table = tables[i];
    if (!table.fault().ok()) continue;
    table.listed.resize(contents.packs[i].head().files);
    if (table.run != kNotListed) {
      std::iota(table.listed.begin(), table.listed.end(), table.run);
      continue;
    }
    for (size_t file = 0; file < table.listed.size(); ++file) {
      const Stamp& stamp = (*table.stamps)->stamps[file];
      table.listed[file] = listing.Find(stamp);
      if (table.listed[file] != kNotListed) continue;
      const int64_t place = listing.FindUntagged(stamp);
      if (place != kNotListed) table.untagged.emplace_back(file, place);
    }
    if (!table.untagged.empty()) with_untagged.push_back(i);
  }
  return ForEachConcurrently(*contents.storage, std::ssize(with_untagged), [&](int64_t task) {
    PackTable& table = tables[with_untagged[task]];
    const auto names = contents.packs[with_untagged[task]].ReadNames(context);
    if (!names.ok()) {
      table.stamps = names.status();
      return IsUnusable(names.status()) ? arrow::Status::OK() : names.status();
    }
    for (const auto& [file, place] : table.untagged) {
      if ((*names)[file].Describes(files[place])) table.listed[file] = place;
    }
    return arrow::Status::OK();
  });
}

struct LoadedMap : StoredMap {
  static arrow::Result<LoadedMap> Decode(size_t, std::string_view payload) {
    ByteReader in(payload);
    LoadedMap loaded;
    loaded.version = in.String();
    loaded.map = in.Rest();
    if (!in.ok()) return Damaged("a map is malformed");
    return loaded;
  }
  int64_t size_bytes() const { return std::ssize(version) + std::ssize(map); }
};

}  // namespace
}  // namespace hayfork::packs

namespace hayfork {

using namespace packs;

struct Coverage::MatchedPack {
  Pack pack;
  std::shared_ptr<const PackLayout> layout;
  /// For each of its files, the place in the listing, or kNotListed.
  std::vector<int64_t> listed;
};

Coverage::Coverage() = default;
Coverage::~Coverage() = default;

arrow::Result<std::shared_ptr<const Coverage>> Coverage::Make(const FolderContents& contents,
                                                              std::string_view root,
                                                              std::span<const FileInfo> files,
                                                              const ReadContext& context) {
  auto coverage = std::make_shared<Coverage>();
  coverage->places_.resize(files.size());
  if (files.empty() || contents.packs.empty()) return coverage;
  StampedListing listing(root, files);
  ARROW_ASSIGN_OR_RAISE(auto tables, LoadTables(contents, listing, context));
  ARROW_RETURN_NOT_OK(MatchTables(contents, files, listing, tables, context));
  for (size_t i = 0; i < tables.size(); ++i) {
    PackTable& table = tables[i];
    const Pack& pack = contents.packs[i];
    if (const arrow::Status fault = table.fault(); !fault.ok()) {
      context.Warn(coverage->warnings_.emplace_back(DescribeUnusable(pack.info().path, fault)));
      continue;
    }
    MatchedPack matched{pack, *table.layout, std::move(table.listed)};
    bool any = false;
    for (uint32_t file = 0; file < matched.listed.size(); ++file) {
      const int64_t place = matched.listed[file];
      if (place == kNotListed) continue;
      any = true;
      if (coverage->places_[place].pack < 0) {
        coverage->places_[place] = {static_cast<int32_t>(coverage->packs_.size()), file};
      }
    }
    if (any) coverage->packs_.push_back(std::move(matched));
  }
  return coverage;
}

std::shared_ptr<const Coverage> Coverage::Only(
    const std::function<bool(size_t file, std::string_view schema)>& accepts) const {
  auto coverage = std::make_shared<Coverage>();
  coverage->packs_ = packs_;
  coverage->warnings_ = warnings_;
  coverage->places_.resize(places_.size());
  for (int32_t number = 0; number < std::ssize(packs_); ++number) {
    MatchedPack& matched = coverage->packs_[number];
    for (uint32_t file = 0; file < matched.listed.size(); ++file) {
      int64_t& place = matched.listed[file];
      if (place == kNotListed) continue;
      if (!accepts(place, matched.layout->schemas[matched.layout->schema_of[file]])) {
        place = kNotListed;
      } else if (coverage->places_[place].pack < 0) {
        coverage->places_[place] = {number, file};
      }
    }
  }
  return coverage;
}

std::optional<KnownFile> Coverage::file(size_t i) const {
  const Place place = places_[i];
  if (place.pack < 0) return std::nullopt;
  const PackLayout& layout = *packs_[place.pack].layout;
  return KnownFile{layout.schemas[layout.schema_of[place.file]], layout.GroupsOf(place.file),
                   &packs_[place.pack].pack.info()};
}

arrow::Result<std::vector<std::shared_ptr<const StoredMap>>> Coverage::ReadMaps(
    std::span<const RowGroupRef> row_groups, const ReadContext& context) const {
  struct Request {
    std::vector<BlockRef> blocks;
    std::vector<size_t> places;
    arrow::Status fault;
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
    Request& request = requests[i];
    if (request.blocks.empty()) return arrow::Status::OK();
    const auto loaded =
        packs_[i].pack.Table(context, reach).Load<LoadedMap>(request.blocks, &LoadedMap::Decode);
    request.fault = loaded.status();
    if (!loaded.ok()) return IsUnusable(request.fault) ? arrow::Status::OK() : request.fault;
    for (size_t k = 0; k < loaded->size(); ++k) maps[request.places[k]] = (*loaded)[k];
    return arrow::Status::OK();
  };
  ARROW_RETURN_NOT_OK(ForEachLoad(packs_.front().pack.storage(), packs_.size(), load));
  for (size_t i = 0; i < packs_.size(); ++i) {
    if (requests[i].fault.ok()) continue;
    context.Warn(DescribeUnusable(packs_[i].pack.info().path, requests[i].fault));
  }
  return maps;
}

CoveredIndex Coverage::MakeIndex(const StoredIndex& stored, const IndexDefinition& definition,
                                 std::span<const RowRange> file_rows) const {
  const SectionLabel wanted = SectionLabel::For(stored, definition);
  CoveredIndex covered;
  std::vector<bool> taken(file_rows.size());
  std::vector<PackShare> shares;
  for (const auto& [pack, layout, listed] : packs_) {
    const SectionEntry* section = pack.FindSection(wanted);
    if (section == nullptr) continue;
    PackShare share{pack, section, layout, {*layout, stored.fragment_rows}};
    const int64_t files_before = covered.files;
    for (size_t file = 0; file < listed.size(); ++file) {
      const int64_t place = listed[file];
      if (place == kNotListed || taken[place]) continue;
      if (file_rows[place].size() != layout->RowsOf(file).size()) continue;
      taken[place] = true;
      ++covered.files;
      share.Add(layout->RowsOf(file), file_rows[place].begin);
    }
    if (covered.files == files_before) continue;
    ++covered.packs;
    covered.rows += share.rows;
    shares.push_back(std::move(share));
  }
  std::vector<RowRange> uncovered;
  for (size_t i = 0; i < file_rows.size(); ++i) {
    if (!taken[i]) uncovered.push_back(file_rows[i]);
  }
  covered.index =
      MakePackedIndex(definition, std::move(shares), RowSet::Union(std::move(uncovered)));
  covered.bytes = covered.index->size_bytes();
  return covered;
}

}  // namespace hayfork
