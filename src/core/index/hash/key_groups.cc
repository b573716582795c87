#include "core/index/hash/key_groups.h"

#include <bit>
#include <numeric>
#include <vector>

#include "core/base/pages.h"
#include "core/base/parallel.h"

namespace hayfork {
namespace {

using Entry = KeyGroups::Entry;

/// Finds the equal keys of one shard at a time, in scratch space that it keeps between shards.
class Grouper {
 public:
  Grouper(const FragmentList& fragments, const KeyColumns& key)
      : fragments_(fragments), key_(key) {}

  /// Brings equal keys together, and returns how many distinct ones there are.
  int64_t Group(std::span<Entry> entries) {
    const int64_t keys = FindLeaders(entries);
    if (keys < std::ssize(entries)) SortByLeader(entries);
    return keys;
  }

 private:
  static constexpr size_t kLookAhead = 8;

  /// Gives each entry the first entry that has its key.
  int64_t FindLeaders(std::span<const Entry> entries) {
    const size_t size = std::bit_ceil(2 * entries.size() + 2);
    const int shift = 32 - std::countr_zero(size);
    table_.assign(size, 0);
    leaders_.resize(entries.size());
    size_t keys = 0;
    for (size_t i = 0; i < entries.size(); ++i) {
      // Keys are read only to confirm a repeat, so they are worth fetching where repeats are
      // common.
      if (keys < i - i / 16 && i + 2 * kLookAhead < entries.size()) {
        key_.Prefetch(fragments_.Locate(entries[i + 2 * kLookAhead].row));
        key_.PrefetchBytes(fragments_.Locate(entries[i + kLookAhead].row));
      }
      size_t at = entries[i].hash >> shift;
      while (table_[at] != 0 && !SameKey(entries[table_[at] - 1], entries[i])) {
        at = (at + 1) & (size - 1);
      }
      if (table_[at] == 0) {
        table_[at] = static_cast<uint32_t>(i + 1);
        ++keys;
      }
      leaders_[i] = table_[at] - 1;
    }
    return static_cast<int64_t>(keys);
  }

  bool SameKey(Entry a, Entry b) const {
    return a.hash == b.hash && key_.Equal(fragments_.Locate(a.row), fragments_.Locate(b.row));
  }

  void SortByLeader(std::span<Entry> entries) {
    std::vector<uint32_t>& next = table_;
    next.assign(entries.size(), 0);
    for (uint32_t leader : leaders_) ++next[leader];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), uint32_t{0});
    unsorted_.assign(entries.begin(), entries.end());
    for (size_t i = 0; i < unsorted_.size(); ++i) {
      unsorted_[i].repeats = leaders_[i] != i ? 1 : 0;
      entries[next[leaders_[i]]++] = unsorted_[i];
    }
  }

  const FragmentList& fragments_;
  const KeyColumns& key_;
  std::vector<uint32_t> table_;  // an entry's place plus 1
  std::vector<uint32_t> leaders_;
  std::vector<Entry> unsorted_;
};

}  // namespace

arrow::Result<KeyGroups> KeyGroups::Make(const FragmentList& fragments, const KeyColumns& key) {
  KeyGroups groups;
  ARROW_RETURN_NOT_OK(groups.Partition(fragments, key));
  const int threads = ThreadsFor(fragments.num_rows());
  std::atomic<int> next_shard = 0;
  ARROW_RETURN_NOT_OK(ParallelFor(threads, threads, [&](int64_t) {
    Grouper grouper(fragments, key);
    for (int i = next_shard++; i < kShardCount; i = next_shard++) {
      ShardEntries& shard = groups.shards_[i];
      if (!shard.entries.empty()) shard.keys = grouper.Group(shard.entries);
    }
    return arrow::Status::OK();
  }));
  return groups;
}

/// This is a counting sort. Hashing the keys twice is cheaper than the memory to hold their hashes.
arrow::Status KeyGroups::Partition(const FragmentList& fragments, const KeyColumns& key) {
  const int64_t rows = fragments.num_rows();
  const int threads = ThreadsFor(rows);
  const int64_t parts = threads == 1 ? 1 : 4 * threads;
  const auto rows_of = [&](int64_t part) {
    return RowRange{rows * part / parts, rows * (part + 1) / parts};
  };
  using Counts = std::array<uint32_t, kShardCount>;
  std::vector<Counts> counts(parts);
  ARROW_RETURN_NOT_OK(ParallelFor(parts, threads, [&](int64_t part) {
    Counts own{};
    key.ForEachHash(fragments, rows_of(part),
                    [&](uint32_t, uint64_t hash) { ++own[ShardOf(hash)]; });
    counts[part] = own;
    return arrow::Status::OK();
  }));

  constexpr int kEntriesAhead = 16;
  ARROW_ASSIGN_OR_RAISE(memory_, AllocateZeroed((rows + kEntriesAhead) * sizeof(Entry)));
  auto* entries = reinterpret_cast<Entry*>(memory_.get());
  uint32_t end = 0;
  for (int shard = 0; shard < kShardCount; ++shard) {
    const uint32_t begin = end;
    for (Counts& of_part : counts) end += std::exchange(of_part[shard], end);
    shards_[shard].entries = {entries + begin, entries + end};
  }

  return ParallelFor(parts, threads, [&](int64_t part) {
    Counts next = counts[part];
    key.ForEachHash(fragments, rows_of(part), [&](uint32_t row, uint64_t hash) {
      Entry* entry = entries + next[ShardOf(hash)]++;
      // The processor's own prefetcher cannot follow 256 streams.
      __builtin_prefetch(entry + kEntriesAhead, 1, 2);
      *entry = {static_cast<uint32_t>(hash), row, 0};
    });
    return arrow::Status::OK();
  });
}

}  // namespace hayfork
