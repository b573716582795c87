#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "hayfork/value.h"

namespace hayfork {

/// Locates a row: it is row number `row` of `partitions[partition][batch]`.
struct RowLocation {
  uint32_t partition = 0;
  uint32_t batch = 0;
  uint32_t row = 0;

  bool operator==(const RowLocation&) const = default;
};

/// The rows that a batch of keys found, ordered by key, and for each key from oldest to newest.
/// `rows[i]` holds the key at position `keys[i]` of the batch. An absent key has no entry.
struct KeyMatches {
  std::vector<int64_t> keys;
  std::vector<RowLocation> rows;
};

struct HashIndexOptions {
  /// Refuses a key that is already in the index. Keys with a NULL never conflict.
  bool unique = false;
  /// Asks a Bloom filter before the hash table, for 1.25 more bytes a key. It helps when most keys
  /// that are looked up are absent, and the filter fits in a cache that the table does not fit in.
  bool bloom_filter = false;
  /// With fewer rows than this, no hash table is kept, and a lookup compares every row. The default
  /// is 256 for each core.
  std::optional<int64_t> min_rows;
};

/// Finds the rows of Arrow batches by key: one or several columns of any scalar type.
///
/// The index keeps the batches alive and reads keys from them; it copies none. Keys are equal as
/// in SQL: -0.0 is 0.0, NaN is NaN, a month is 30 days, and a key with a NULL matches nothing.
///
/// An index never changes. Append and Erase return a new version that shares nearly all of its
/// memory with the old one, so any number of threads can read beside a writer, without locks.
/// Copies are cheap. The limit is 2^31 - 1 rows, erased ones included.
class HashIndex {
 public:
  /// Indexes `partitions`, on all cores. Every batch must have the key columns of `schema`, in
  /// any encoding: plain, large, view or dictionary.
  static arrow::Result<HashIndex> Build(const arrow::Schema& schema,
                                        const std::vector<arrow::RecordBatchVector>& partitions,
                                        const std::vector<std::string>& key_columns,
                                        const HashIndexOptions& options = {});
  /// The table is partition 0, and its batches are those of arrow::TableBatchReader.
  static arrow::Result<HashIndex> Build(const arrow::Table& table,
                                        const std::vector<std::string>& key_columns,
                                        const HashIndexOptions& options = {});

  /// Adds a batch at the end of a partition, which may also be the next partition that does not
  /// exist yet. It takes time in proportion to the batch's size. Appending twice to the same
  /// version is allowed, but builds the whole index again.
  arrow::Result<HashIndex> Append(const std::shared_ptr<arrow::RecordBatch>& batch,
                                  uint32_t partition = 0) const;

  /// Hides rows from lookups, and frees their keys for reuse. It does not free their memory.
  arrow::Result<HashIndex> Erase(std::span<const RowLocation> rows) const;

  /// Returns the oldest row with this key, in an index of one column. A date, time or timestamp is
  /// given as its count of units. A key of a different kind than the column is an error, as in
  /// FindAll.
  template <std::integral T>
  arrow::Result<std::optional<RowLocation>> Find(T key) const {
    if constexpr (!std::same_as<T, bool>) {
      if (std::in_range<int64_t>(key)) [[likely]] {
        const auto [place, row] = FindInteger(static_cast<int64_t>(key));
        if (row >= 0) [[likely]] {
          return std::optional(RowLocation{static_cast<uint32_t>(place),
                                           static_cast<uint32_t>(place >> 32),
                                           static_cast<uint32_t>(row)});
        }
        if (row != PackedLocation::kOtherType) return std::optional<RowLocation>();
      }
    }
    return FindValue(key);
  }
  /// As above, for a key of text or bytes.
  arrow::Result<std::optional<RowLocation>> Find(std::string_view key) const;

  /// Returns every row with this key, oldest first. `key` has a value for each key column. A value
  /// of a different kind than its column, such as text for a number, is an error.
  arrow::Result<std::vector<RowLocation>> FindAll(const std::vector<Value>& key) const;

  /// Looks up many keys, several times faster than one by one. `keys` has an array for each key
  /// column, of a type that converts to the column's without loss. Overwrites `matches`; reusing
  /// it between calls saves allocations.
  arrow::Status FindBatch(const arrow::ArrayVector& keys, KeyMatches* matches) const;

  /// Returns the batch that holds a row, or null if there is no such row.
  std::shared_ptr<arrow::RecordBatch> batch(const RowLocation& location) const;

  /// Returns how many rows were added and not erased.
  int64_t num_rows() const;
  /// Returns the memory that the index uses beyond the batches. It is 0 below `min_rows`.
  int64_t memory_bytes() const;

 private:
  struct State;
  /// A location that is returned in two registers. An optional RowLocation would go through memory.
  struct PackedLocation {
    /// As the value of `row`, this means that the key column does not hold plain integers, so
    /// FindValue must decide.
    static constexpr int64_t kOtherType = -2;

    uint64_t partition_and_batch = 0;
    int64_t row = -1;
  };

  explicit HashIndex(std::shared_ptr<const State> state);

  PackedLocation FindInteger(int64_t key) const;
  arrow::Result<std::optional<RowLocation>> FindValue(const Value& key) const;

  std::shared_ptr<const State> state_;
};

}  // namespace hayfork
