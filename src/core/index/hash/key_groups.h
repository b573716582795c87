#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include <arrow/result.h>

#include "core/index/fragment.h"
#include "core/index/hash/bucket.h"
#include "core/index/hash/key_columns.h"

namespace hayfork {

/// Sorts rows into shards, and within each shard into groups with equal keys. This is the first
/// half of building a hash index, after which its size is known exactly. It takes 8 bytes a row,
/// and leaves out rows with a NULL in their key.
class KeyGroups {
 public:
  struct Entry {
    uint32_t hash;
    uint32_t row : 31;
    /// Whether the previous entry has the same key.
    uint32_t repeats : 1;
  };

  static arrow::Result<KeyGroups> Make(const FragmentList& fragments, const KeyColumns& key);

  int64_t key_count(int shard) const { return shards_[shard].keys; }
  bool has_repeats(int shard) const {
    return std::ssize(shards_[shard].entries) > shards_[shard].keys;
  }

  /// Calls `visit` once for each key of a shard, with the key's entries in row order.
  template <typename Visit>
  void ForEachGroup(int shard, Visit visit) const {
    const std::span<const Entry> entries = shards_[shard].entries;
    for (size_t begin = 0, end = 0; begin < entries.size(); begin = end) {
      for (++end; end < entries.size() && entries[end].repeats;) ++end;
      visit(entries.subspan(begin, end - begin));
    }
  }

 private:
  struct ShardEntries {
    std::span<Entry> entries;
    int64_t keys = 0;
  };

  arrow::Status Partition(const FragmentList& fragments, const KeyColumns& key);

  std::shared_ptr<std::byte> memory_;
  std::array<ShardEntries, kShardCount> shards_;
};

}  // namespace hayfork
