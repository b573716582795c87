#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "hayfork/stats.h"
#include "index/pruner.h"
#include "table/table.h"

namespace hayfork {

/// A session's say in how tables are read.
struct ScanSettings {
  bool use_indexes = true;
  bool force_indexes = false;
  int64_t hash_index_min_rows = 0;

  ProbeLimits LimitsFor(const Table& table) const;
};

/// The filter on one read of a table.
struct ScanFilter {
  Predicate predicate = Predicate::True();
  /// The fields that the query tests, whether or not `predicate` can say how.
  std::vector<FieldRef> fields;
};

/// One read of one table, which several threads may share.
class TableScan {
 public:
  /// Asks the indexes, and reads nothing yet.
  static arrow::Result<std::shared_ptr<TableScan>> Plan(std::string name,
                                                        std::shared_ptr<const Table> table,
                                                        const ScanFilter& filter,
                                                        const ScanSettings& settings);

  size_t part_count() const { return parts_.size(); }

  /// The next part that no thread has taken.
  std::optional<size_t> Claim() {
    const size_t part = next_part_++;
    return part < parts_.size() ? std::optional(part) : std::nullopt;
  }

  arrow::Result<ScannedRows> Read(size_t part, std::span<const int> columns);

  /// What has been read so far.
  ScanStats stats() const;
  /// Each index on a filtered field.
  const std::vector<IndexUse>& index_uses() const { return uses_; }

 private:
  std::shared_ptr<const Table> table_;
  std::vector<RowSet> parts_;
  std::vector<IndexUse> uses_;
  std::atomic<size_t> next_part_ = 0;
  mutable std::mutex mutex_;
  ScanStats stats_;
};

/// The figures of a read that has not begun.
ScanStats UnreadStats(std::string name, const Table& table);

void AddCost(const ReadCost& cost, int64_t rows, ScanStats* stats);

}  // namespace hayfork
