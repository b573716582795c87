// The private state of a HashIndex.

#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/index/dead_rows.h"
#include "core/index/hash/hash_table.h"
#include "engine/hash_index/integer_pages.h"
#include "hayfork/hash_index.h"

namespace hayfork {

/// Each batch becomes one fragment, which has only the key columns.
struct HashIndex::State {
  struct Origin {
    uint32_t partition = 0;
    uint32_t batch = 0;
  };
  struct Source {
    std::shared_ptr<arrow::RecordBatch> batch;
    size_t fragment = 0;
  };

  std::shared_ptr<arrow::Schema> key_schema;
  std::vector<KeyType> key_types;
  KeyColumns key;
  HashIndexOptions options;
  FragmentList fragments;
  SharedVector<Origin> origins;
  std::vector<SharedVector<Source>> partitions;
  DeadRows dead;
  std::optional<HashTable> table;  // none under options.min_rows
  IntegerPages integers;

  RowLocation LocationOf(RowRef row) const {
    const Origin& origin = origins[row.ordinal];
    return {origin.partition, origin.batch, static_cast<uint32_t>(row.offset)};
  }

  const Source* SourceOf(const RowLocation& at) const {
    if (at.partition >= partitions.size() || at.batch >= partitions[at.partition].size()) {
      return nullptr;
    }
    const Source& source = partitions[at.partition][at.batch];
    return at.row < source.batch->num_rows() ? &source : nullptr;
  }

  bool HasNull(RowRef row) const {
    return std::ranges::any_of(key.columns(),
                               [&](int i) { return row.fragment->column(i).IsNull(row.offset); });
  }

  /// Calls `visit(RowRef)` for the live rows of an entry.
  template <typename Visit>
  void ForEachLive(const Hit& hit, Visit visit) const {
    if (!hit.slot.is_list() && dead.count() == 0) [[likely]] {
      return visit(hit.first);
    }
    const auto if_live = [&](RowId row) {
      if (!dead.Contains(row)) visit(fragments.Locate(row));
    };
    if (options.unique) return if_live(table->LastRow(hit.slot));
    table->ForEachRow(hit.slot, if_live);
  }

  /// Calls `visit(RowRef)` for the live rows that `equals` accepts, with or without a table.
  template <typename Equals, typename Visit>
  void ForEachMatch(uint64_t hash, Equals equals, Visit visit) const {
    if (table) {
      if (const Hit hit = table->Find(hash, equals)) ForEachLive(hit, visit);
      return;
    }
    for (RowId id = 0; id < fragments.num_rows(); ++id) {
      const RowRef row = fragments.Locate(id);
      if (!dead.Contains(id) && !HasNull(row) && equals(row)) visit(row);
    }
  }

  template <typename Equals>
  std::optional<RowLocation> FindFirst(uint64_t hash, Equals equals) const {
    if (table && dead.count() == 0) [[likely]] {
      const Hit hit = table->Find(hash, equals);
      return hit ? std::optional(LocationOf(hit.first)) : std::nullopt;
    }
    return FindFirstLive(hash, equals);
  }

  template <typename Equals>
  [[gnu::noinline]] std::optional<RowLocation> FindFirstLive(uint64_t hash, Equals equals) const {
    std::optional<RowLocation> first;
    ForEachMatch(hash, equals, [&](RowRef row) {
      if (!first) first = LocationOf(row);
    });
    return first;
  }

  std::optional<RowLocation> FindWord(uint64_t word) const {
    return FindFirst(HashWord(word), [word](RowRef row) {
      return row.fragment->column(0).Word(row.offset) == word;
    });
  }

  /// Looks up `keys` with an IntegerLookup, or returns false if that does not suit the keys or the
  /// index.
  bool FindIntegers(const arrow::ArrayData& keys, KeyMatches* matches) const;
  void Find(const Fragment& probes, KeyMatches* matches) const;
  template <typename Keys>
  void FindBlocks(const Fragment& probes, Keys keys, HashBlock& block, KeyMatches* matches) const;
  PackedLocation FindAnyInteger(int64_t value) const;

  /// Whether arrays of `type` hold keys of key column `i`.
  bool Fits(size_t i, const arrow::DataType& type) const;

  // The remaining methods change the state, so they may be called only before any reader has it.

  arrow::Status Add(const std::shared_ptr<arrow::RecordBatch>& batch, uint32_t partition);
  arrow::Status Conflict(RowRef row, const RowLocation& other) const;
  /// Fails if a key repeats within the fragments from `first` on.
  arrow::Status CheckRepeats(size_t first) const;
  arrow::Status UpdateTable();
};

}  // namespace hayfork
