// The ability of a store that keeps its rows in the order of the primary key, and does not number
// them.

#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/index/pruner.h"
#include "core/index/repeats.h"
#include "core/table/table.h"

namespace hayfork {

/// As IndexUse::rows_kept, for an index that is used. Its `reason` then says how.
inline constexpr int64_t kRowsNotCounted = -1;

/// One read of the keys that a predicate leaves, cut into parts in their order. Threads share one,
/// and its table must outlive it.
class KeyScan {
 public:
  virtual ~KeyScan() = default;

  virtual size_t part_count() const = 0;
  /// As Table::Scan.
  virtual std::unique_ptr<PartReader> Read(size_t part, const ScanRequest& request) = 0;

  /// About how many rows the parts hold.
  virtual int64_t EstimateRows() const = 0;
  /// Whether the rows come in this column's order: ascending, with NULL last.
  virtual bool IsSortedBy(int column) const = 0;
  /// Turns the order of the parts and of their rows around. Before the first Read.
  virtual void Reverse() = 0;
  /// For each index, what it does for this read.
  virtual std::vector<IndexUse> uses() const = 0;
};

/// What a store keeps from one FetchKeys for the next, by one caller and under one definition.
struct FetchScratch {
  virtual ~FetchScratch() = default;
};

struct KeyFetch {
  /// As KeyFinder::FindRows takes them, for the primary key.
  std::span<const std::string_view> parts;
  /// As in Table::Fetch.
  std::span<const int> columns;
  const ReadContext* context = nullptr;
  /// If not null, gets the place among the keys of each row's, and the rows come in that order.
  /// Otherwise they come in the table's, each once.
  std::vector<int64_t>* places = nullptr;
  /// May be null.
  std::shared_ptr<FetchScratch>* scratch = nullptr;
};

class KeyOrder {
 public:
  virtual ~KeyOrder() = default;

  /// Reads no rows yet.
  virtual std::unique_ptr<KeyScan> Seek(const Predicate& predicate) const = 0;

  virtual arrow::Result<FetchedRows> FetchKeys(const KeyFetch& fetch) const = 0;
  /// The filter by which FetchKeys passes over fragments, if one was declared.
  virtual const IndexDefinition* key_filter() const = 0;

  /// As the function of this name, for the primary key, in which NULL equals itself.
  virtual std::vector<Repeat> FindRepeats(const FragmentList& added) const = 0;
};

}  // namespace hayfork
