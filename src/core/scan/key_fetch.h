// Finds a table's rows by key, for the lookup lane, for lookups outside SQL and for unique indexes.
// These functions ask Index::FindKeys, drop deleted rows, and compare the keys that the index could
// not. `parts` always holds keys in the form that FindKeys takes, and `index` is one of the table's
// indexes, but not one on a list's elements. `context` is null only for a table in memory.

#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/table/table.h"

namespace hayfork {

struct RowsByKey {
  /// The live rows, ordered by key and then as in the table. A key that is given twice gets its
  /// rows twice.
  FetchedRows fetched;
  /// For each row, the position of its key.
  std::vector<int64_t> keys;
};

/// Reads `columns` of the rows that hold each of the keys, from any store.
arrow::Result<RowsByKey> FetchByKeys(const Table& table, const TableIndex& index,
                                     std::span<const std::string_view> parts,
                                     std::span<const int> columns,
                                     std::shared_ptr<const ReadContext> context);

// The rest is for tables that number their rows.

/// A new row, by its position among the new rows, and the table's live row that has the same key.
struct Collision {
  RowId added = 0;
  RowId held = 0;
};

/// Returns each pair of a row of `added` and a live row of the table with the same key, in the
/// order of `added`. Both have the table's columns. A key with a NULL collides with nothing.
arrow::Result<std::vector<Collision>> FindCollisionsByKey(const Table& table,
                                                          const TableIndex& index,
                                                          const FragmentList& added,
                                                          const ReadContext* context);

/// The rows that may hold some keys. A caller that reuses this object avoids allocations.
struct KeyCandidates {
  /// Live rows, ascending and distinct.
  std::vector<RowId> rows;
  /// Whether all of them are known to hold one of the keys. Otherwise the caller must compare.
  bool exact = false;
  KeyHits scratch;
};

/// Asks the index and reads no row, for a caller that chooses among indexes before it reads.
/// Returns false, and leaves the earlier candidates in place, if the index cannot narrow the live
/// rows down to `limits.max_rows`.
arrow::Result<bool> FindKeyCandidates(const Table& table, const TableIndex& index,
                                      std::span<const std::string_view> parts, ProbeLimits limits,
                                      KeyCandidates* candidates);

/// Fetches `columns` of the live rows in `rows`, a bounded number at a time, and calls `visit` with
/// the numbers and the values of each batch.
arrow::Status FetchInBatches(
    const Table& table, const RowSet& rows, std::vector<int> columns, const ReadContext* context,
    const std::function<arrow::Status(std::span<const RowId>, const FetchedRows&)>& visit);

}  // namespace hayfork
