#include <filesystem>
#include <fstream>
#include <tuple>

#include "core/base/checksum.h"
#include "core/index/pack/format/envelope.h"
#include "core/index/pack/format/pack.h"
#include "core/index/tuple.h"
#include "core/storage/disk.h"
#include "fuzz/input.h"
#include "fuzz/targets.h"
#include "support/packed_table.h"

namespace hayfork::fuzz {
namespace {

/// A file's head, or the payload of one of its blocks.
struct PackPart {
  std::string file;
  std::string bytes;
  /// Of a block's checksum.
  std::optional<uint64_t> seed;
  std::string seal;

  std::string SoundSeal() const {
    if (!seed) return packs::SealHead(bytes).substr(bytes.size());
    ByteWriter out;
    out.Fixed(Checksum(bytes, *seed));
    return out.Take();
  }
};

/// A block ends where its checksum is found, so this needs to know no section's format.
void AddBlocks(const std::string& file, std::string_view region, uint64_t salt,
               std::vector<PackPart>& parts) {
  constexpr size_t kSealBytes = sizeof(uint64_t);
  for (size_t begin = 0, end = 0; begin < region.size(); ++end) {
    Require(end + kSealBytes <= region.size(), "{} has a block without an end", file);
    const std::string_view payload = region.substr(begin, end - begin);
    if (LoadLittle<uint64_t>(&region[end]) != Checksum(payload, salt + begin)) {
      continue;
    }
    parts.push_back(
        {file, std::string(payload), salt + begin, std::string(region.substr(end, kSealBytes))});
    begin = end + kSealBytes;
    end = begin - 1;
  }
}

std::vector<PackPart> ReadPackParts(const std::string& fixture) {
  std::vector<PackPart> parts;
  const std::filesystem::directory_iterator folder("tests/fixtures/" + fixture);
  for (const std::filesystem::path& path : std::set<std::filesystem::path>(folder, {})) {
    const std::string bytes = Must(ReadDiskFile(*LocalDisk(), path));
    const std::string_view sealed = Must(packs::UnsealHead(bytes));
    if (path.extension() == ".pack") {
      const packs::PackHead head = Must(packs::PackHead::Decode(sealed));
      std::vector<packs::BlockRef> regions = {{0, head.names.end()}};
      for (const packs::SectionEntry& section : head.sections) regions.push_back(section.region);
      for (size_t i = 0; i < regions.size(); ++i) {
        AddBlocks(path.filename(), bytes.substr(regions[i].offset, regions[i].size),
                  packs::RegionSalt(head.id, i), parts);
      }
    }
    parts.push_back({path.filename(), std::string(sealed)});
    parts.back().seal = parts.back().SoundSeal();
  }
  return parts;
}

/// Walks all the entries of an index that orders rows.
void WalkEntries(PackedTable& table, const Index& index, RowId rows) {
  const TupleRange all;
  IndexWalk walk;
  Must(index.Walk(all, /*backwards=*/true, &table.context, &walk));
  for (const auto& cursor : walk.cursors) {
    for (; cursor->state == EntryCursor::kAtEntry; Must(cursor->Advance())) {
      Require(cursor->row >= 0 && cursor->row < rows, "a walk finds row {}", cursor->row);
    }
  }
}

/// Returns whether every index was asked, and none warned.
bool Probe(PackedTable& table, bool is_truthful) {
  IoCounters counters;
  const auto listing = Must(LocalFileSystem().ListChildren(table.location.folder, counters));
  const auto folder =
      IndexFolder::Open(table.storage, table.location.folder, listing, table.context);
  Require(folder.ok(), "the folder does not open: {}", ErrorOf(folder));
  const PackedSnapshot snapshot = table.Open();
  const RowGroupRef groups[] = {{0, 0}, {0, 1}, {1, 0}, {1, 1}};
  for (const RowGroupRef& group : groups) {
    const auto known = snapshot.coverage->file(group.file);
    if (!known || group.row_group >= known->row_groups.size()) continue;
    Must(snapshot.coverage->ReadMaps({&group, 1}, table.context));
  }
  for (const StoredIndex& stored : snapshot.folder->definitions()) {
    const auto index = snapshot.indexes.find(stored.name);
    if (stored.kind != "sorted" || index == snapshot.indexes.end()) continue;
    WalkEntries(table, *index->second.index, snapshot.file_rows.back().end);
  }
  const std::tuple<const char*, int, Predicate> probes[] = {
      {"n", 0, Predicate::Compare({0}, Comparison::kGreater, WordKey(SignedWord(450)))},
      {"trace", 1, Predicate::In({1}, {TraceOf(3), TraceOf(333), TraceOf(699)})},
      {"user", 2, Predicate::In({2}, {WordKey(SignedWord(7)), WordKey(SignedWord(500))})},
      {"text", 3, Predicate::Contains({3}, RequestOf(555), false)},
      {"city", 7, Predicate::Contains({7}, "izmir", true)}};
  for (const auto& [index, column, predicate] : probes) {
    if (!snapshot.indexes.contains(index)) continue;
    const RowSet selected = table.Select(snapshot, index, predicate);
    Require(selected.empty() || selected.ranges().back().end <= snapshot.file_rows.back().end,
            "{} finds rows past the last", index);
    if (!is_truthful) continue;
    const RowSet wanted = table.Scan(snapshot, column, predicate);
    Require(selected.Intersect(wanted) == wanted, "{} loses rows", index);
  }
  return table.warnings.empty() && std::ranges::all_of(probes, [&](const auto& probe) {
           return snapshot.indexes.contains(std::get<0>(probe));
         });
}

}  // namespace

bool Packs(std::string_view input) {
  static const std::vector<PackPart> kSound = ReadPackParts("pack-format-1");
  static const std::vector<PackPart> kSorted = ReadPackParts("pack-format-1-sorted");
  static const auto kRows = std::array{FixtureRows(0, 300), FixtureRows(300, 400)};
  const uint8_t mode = TakeByte(input);
  const bool mends_checksums = mode % 8 != 0;
  std::vector<PackPart> parts = mode < 128 ? kSound : kSorted;
  while (!input.empty()) {
    const Edit edit = Edit::Take(input);
    PackPart& part = parts[edit.part % parts.size()];
    part.seed ? edit.Overwrite(part.bytes) : edit.Apply(part.bytes);
    if (mends_checksums) part.seal = part.SoundSeal();
  }

  PackedTable table;
  table.data.Put("a", kRows[0], 250, 1);
  table.data.Put("b/c", kRows[1], 250, 2);
  std::map<std::string, std::string> files;
  for (const PackPart& part : parts) files[part.file] += part.bytes + part.seal;
  for (const auto& [name, bytes] : files) table.temporary.Write("data.hayfork/" + name, bytes);
  const bool is_used = Probe(table, !mends_checksums);
  if (mode / 8 % 4 != 0) return is_used;
  table.data.Put("d", FixtureRows(700, 10));
  table.options.purge = true;
  return table.TryUpdate().ok() && Probe(table, !mends_checksums) && is_used;
}

}  // namespace hayfork::fuzz
