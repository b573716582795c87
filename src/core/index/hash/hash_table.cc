#include "core/index/hash/hash_table.h"

#include <numeric>
#include <vector>

#include "core/base/pages.h"
#include "core/base/parallel.h"
#include "core/index/hash/key_groups.h"

namespace hayfork {
namespace {

using Group = std::span<const KeyGroups::Entry>;

int64_t ListPlaces(const KeyGroups& groups, int shard) {
  int64_t places = 0;
  if (!groups.has_repeats(shard)) return places;
  groups.ForEachGroup(shard, [&](Group group) {
    if (group.size() > 1) places += RowLists::PlacesFor(std::ssize(group));
  });
  return places;
}

void FillShard(const KeyGroups& groups, int index, const Shard& shard, RowLists& lists,
               int64_t place) {
  groups.ForEachGroup(index, [&](Group group) {
    if (group.size() == 1) return shard.Insert(group[0].hash, Slot::OfRow(group[0].row));
    const std::span<uint32_t> rows = lists.Start(place, group.size());
    std::ranges::transform(group, rows.begin(), [](auto entry) -> uint32_t { return entry.row; });
    shard.Insert(group[0].hash, Slot::OfList(place));
    place += RowLists::PlacesFor(std::ssize(group));
  });
}

}  // namespace

/// Adds rows to a version that no reader has yet.
class HashTableWriter {
 public:
  explicit HashTableWriter(HashTable& table) : table_(table), lineage_(*table.lineage_) {}

  /// Returns false if the lists have run out of places.
  arrow::Result<bool> Add(uint32_t row, uint64_t hash) {
    const RowRef added = table_.fragments_.Locate(row);
    Bucket* bucket = nullptr;
    int position = 0;
    const Hit hit = table_.Walk(
        hash, [&](RowRef held) { return table_.key_.Equal(held, added); },
        [&](Bucket* where, int i) { std::tie(bucket, position) = std::pair(where, i); });
    if (!hit) {
      ++table_.key_count_;
      if (++lineage_.keys[ShardOf(hash)] > table_.shard(hash).max_keys()) {
        ARROW_RETURN_NOT_OK(Grow(ShardOf(hash)));
      }
      table_.shard(hash).Insert(static_cast<uint32_t>(hash), Slot::OfRow(row));
      return true;
    }
    table_.has_repeated_keys_ = true;
    RowLists& lists = *lineage_.lists;
    if (hit.slot.is_list() && lists.TryAppend(hit.slot.list(), row)) return true;
    const uint32_t only = hit.slot.row();
    const auto held = hit.slot.is_list() ? lists.Rows(hit.slot.list()) : std::span(&only, 1);
    ARROW_ASSIGN_OR_RAISE(const std::optional<uint32_t> place, lists.Add(held, row));
    if (place) bucket->SetSlot(position, Slot::OfList(*place));
    return place.has_value();
  }

 private:
  /// A slot keeps too little of its hash to find its new bucket, so each key is read again.
  arrow::Status Grow(uint32_t index) {
    const Shard old = table_.directory_->shards[index];
    const uint32_t bucket_count = Shard::BucketsFor(lineage_.keys[index] * 4 / 3);
    ARROW_ASSIGN_OR_RAISE(auto memory,
                          AllocateZeroed(Shard::Bytes(bucket_count, table_.filtered_)));
    const Shard grown(memory.get(), bucket_count, table_.filtered_);
    for (uint32_t i = 0; i < old.bucket_count(); ++i) {
      const Bucket& bucket = old.bucket(i);
      const int used = Bucket::kSlots - std::popcount(bucket.Match(0));
      RowRef rows[Bucket::kSlots];
      for (int j = 0; j < used; ++j) {
        rows[j] = table_.fragments_.Locate(table_.FirstRow(bucket.slot(j)));
        table_.key_.Prefetch(rows[j]);
      }
      for (int j = 0; j < used; ++j) {
        grown.Insert(static_cast<uint32_t>(table_.key_.Hash(rows[j])), bucket.slot(j));
      }
    }
    if (!own_directory_) {
      table_.directory_ = own_directory_ =
          std::make_shared<HashTable::Directory>(*table_.directory_);
    }
    own_directory_->shards[index] = grown;
    own_directory_->memory[index] = std::move(memory);
    return arrow::Status::OK();
  }

  HashTable& table_;
  HashTable::Lineage& lineage_;
  std::shared_ptr<HashTable::Directory> own_directory_;
};

arrow::Result<HashTable> HashTable::Build(const FragmentList& fragments, const KeyColumns& key,
                                          bool filtered) {
  ARROW_ASSIGN_OR_RAISE(const KeyGroups groups, KeyGroups::Make(fragments, key));
  const int threads = ThreadsFor(fragments.num_rows());
  auto lineage = std::make_shared<Lineage>();
  lineage->rows = fragments.num_rows();

  std::array<int64_t, kShardCount + 1> places{};
  ARROW_RETURN_NOT_OK(ParallelFor(kShardCount, threads, [&](int64_t i) {
    places[i] = ListPlaces(groups, static_cast<int>(i));
    return arrow::Status::OK();
  }));
  std::exclusive_scan(places.begin(), places.end(), places.begin(), int64_t{0});
  ARROW_ASSIGN_OR_RAISE(lineage->lists, RowLists::Make(places.back()));

  // One block for all of the shards, so that it can lie on huge pages.
  std::array<size_t, kShardCount + 1> offsets{};
  for (int i = 0; i < kShardCount; ++i) {
    lineage->keys[i] = groups.key_count(i);
    offsets[i + 1] = offsets[i] + Shard::Bytes(Shard::BucketsFor(lineage->keys[i]), filtered);
  }
  ARROW_ASSIGN_OR_RAISE(const auto memory, AllocateZeroed(offsets.back()));
  auto directory = std::make_shared<Directory>();
  directory->memory.fill(memory);
  // Neighbouring shards share a huge page, so each thread takes a run of them.
  constexpr int kRun = 16;
  ARROW_RETURN_NOT_OK(ParallelFor(kShardCount / kRun, threads, [&](int64_t run) {
    for (int i = static_cast<int>(run) * kRun; i < (run + 1) * kRun; ++i) {
      const Shard shard(memory.get() + offsets[i], Shard::BucketsFor(lineage->keys[i]), filtered);
      FillShard(groups, i, shard, *lineage->lists, places[i]);
      directory->shards[i] = shard;
    }
    return arrow::Status::OK();
  }));

  HashTable table(fragments, key, filtered);
  table.directory_ = std::move(directory);
  table.lineage_ = std::move(lineage);
  for (const int64_t keys : table.lineage_->keys) table.key_count_ += keys;
  table.has_repeated_keys_ = places.back() > 0;
  return table;
}

arrow::Result<HashTable> HashTable::Extend(const FragmentList& fragments) const {
  const RowRange added{fragments_.num_rows(), fragments.num_rows()};
  // A build takes a fifth of the time a row, and leaves the table packed.
  const bool large = added.size() > std::max<int64_t>(added.begin / 4, 256);
  int64_t newest = added.begin;
  if (added.size() > 0 && (large || !lineage_->rows.compare_exchange_strong(newest, added.end))) {
    return Build(fragments, key_, filtered_);
  }
  HashTable next(fragments, key_, filtered_);
  next.directory_ = directory_;
  next.lineage_ = lineage_;
  next.key_count_ = key_count_;
  next.has_repeated_keys_ = has_repeated_keys_;

  HashTableWriter writer(next);
  std::vector<std::pair<uint32_t, uint64_t>> block;
  for (RowId begin = added.begin; begin < added.end; begin += kKeyBlock) {
    block.clear();
    key_.ForEachHash(fragments, {begin, std::min(begin + kKeyBlock, added.end)},
                     [&](uint32_t row, uint64_t hash) {
                       __builtin_prefetch(next.shard(hash).Home(static_cast<uint32_t>(hash)), 1);
                       block.emplace_back(row, hash);
                     });
    for (const auto& [row, hash] : block) {
      ARROW_ASSIGN_OR_RAISE(const bool fits, writer.Add(row, hash));
      if (!fits) return Build(fragments, key_, filtered_);
    }
  }
  return next;
}

int64_t HashTable::size_bytes() const {
  auto bytes = static_cast<int64_t>(sizeof(Directory) + sizeof(Lineage));
  for (const Shard& each : directory_->shards) {
    bytes += static_cast<int64_t>(Shard::Bytes(each.bucket_count(), filtered_));
  }
  return bytes + lineage_->lists->size_bytes();
}

}  // namespace hayfork
