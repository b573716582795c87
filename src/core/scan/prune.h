// The first half of a read: deciding which rows to read. table_scan.h is the second half.

#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <arrow/result.h>

#include "core/index/pruner.h"
#include "core/table/key_order.h"
#include "core/table/numbered_rows.h"

namespace hayfork {

/// The settings of a session that affect how tables are read.
struct ScanSettings {
  bool use_indexes = true;
  bool force_indexes = false;
  int64_t hash_index_min_rows = 0;
  /// The most that one statement may read from storage; 0 for no limit.
  int64_t max_scan_bytes = 0;

  /// Returns the limits for a probe with this many keys.
  ProbeLimits LimitsFor(const Table& table, int64_t keys, const ReadContext* context) const;
  /// Reading this many rows costs no more than asking another index would.
  int64_t FewRows(const Table& table) const {
    if (force_indexes) return 0;
    return table.lies_in_memory() ? 32 : 2;
  }
};

/// The filter on one read of a table.
struct ScanFilter {
  Predicate predicate = Predicate::True();
  /// The fields that the query tests, even in ways that `predicate` cannot express.
  std::vector<FieldRef> fields;
  /// A further predicate that only prunes, because it would be too slow to test on each row.
  Predicate hint = Predicate::True();
};

/// Which rows of a table a scan will read. Any subset of `rows` makes a valid plan too, which is
/// how a plan is split among workers (snapshot/folder/table_slice.h).
struct ScanPlan {
  /// A plan to read exactly `rows`. The store may skip those of them that `predicate` rejects.
  static ScanPlan ForRows(TablePtr table, RowSet rows,
                          const Predicate& predicate = Predicate::True());

  TablePtr table;
  /// Lets the store test the filter's columns before it reads the others.
  std::shared_ptr<const RowMatcher> matcher;
  /// The rows that may pass the filter. Some may be deleted.
  RowSet rows;
  /// For a table in key order, this takes the place of `rows`.
  std::unique_ptr<KeyScan> key_ranges;
  /// The filter, if the table is in key order or has an index that orders rows.
  ScanFilter key_filter;

  bool may_use_indexes = true;
  /// What each index on a filtered field did, for EXPLAIN.
  std::vector<IndexUse> index_uses;
};

/// Asks the table's partitions and indexes which rows may pass `filter`. It reads no rows.
/// `context` is null for a table in memory.
arrow::Result<ScanPlan> Prune(TablePtr table, const ScanFilter& filter,
                              const ScanSettings& settings, const ReadContext* context);

}  // namespace hayfork
