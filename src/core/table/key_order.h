#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/index/pruner.h"
#include "core/table/table.h"

namespace hayfork {

/// The value of IndexUse::rows_kept for an index that is used, but does not count rows.
/// IndexUse::reason then says what the index does.
inline constexpr int64_t kRowsNotCounted = -1;

/// One read of the key ranges that a predicate allows. It is cut into parts, which are in key
/// order. Threads may share it, and its table must outlive it.
class KeyScan {
 public:
  virtual ~KeyScan() = default;

  virtual size_t part_count() const = 0;
  /// Returns a reader for one part, as NumberedRows::Scan does.
  virtual std::unique_ptr<PartReader> Read(size_t part, const ScanRequest& request) = 0;
  /// Returns the first batch of the first part that has rows, or null if none has.
  arrow::Result<std::shared_ptr<arrow::RecordBatch>> FirstBatch(const ScanRequest& request) {
    for (size_t part = 0; part < part_count(); ++part) {
      ARROW_ASSIGN_OR_RAISE(auto batch, Read(part, request)->FirstBatch());
      if (batch) return batch;
    }
    return nullptr;
  }

  /// Returns about how many rows all the parts hold.
  virtual int64_t EstimateRows() const = 0;
  /// Whether the rows come in this column's order: ascending, with NULL last.
  virtual bool IsSortedBy(int column) const = 0;
  /// Reverses the order of the parts, and of the rows in each. Call this before the first Read.
  virtual void Reverse() = 0;
  /// Says what each index does for this read.
  virtual std::vector<IndexUse> uses() const = 0;
};

/// Buffers that a store reuses from one FetchKeys to the next. They belong to one caller and one
/// definition of the table.
struct FetchScratch {
  virtual ~FetchScratch() = default;
};

/// The arguments of KeyOrder::FetchKeys.
struct KeyFetch {
  /// The primary keys to find, one after another, each with one element for each of its columns.
  std::span<const std::string_view> parts;
  /// The columns to read, as in NumberedRows::Fetch.
  std::span<const int> columns;
  const ReadContext* context = nullptr;
  /// If this is not null, the rows come in the order of the keys, and it receives the position of
  /// each row's key. Otherwise the rows come in the table's order, each once.
  std::vector<int64_t>* places = nullptr;
  /// Where the store may keep its buffers. May be null.
  std::shared_ptr<FetchScratch>* scratch = nullptr;
};

/// Reads a table that keeps its rows in the order of the primary key and does not number them. Row
/// tables are read this way.
class KeyOrder {
 public:
  virtual ~KeyOrder() = default;

  /// Plans a read of the keys for which `predicate` may be true. It reads no rows yet.
  virtual std::unique_ptr<KeyScan> Seek(const Predicate& predicate) const = 0;

  virtual arrow::Result<FetchedRows> FetchKeys(const KeyFetch& fetch) const = 0;
  /// Returns the Bloom filter with which FetchKeys skips fragments, or null if there is none.
  virtual const IndexDefinition* key_filter() const = 0;
};

}  // namespace hayfork
