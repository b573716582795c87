#pragma once

#include <cstddef>
#include <cstdint>

#include <arrow/status.h>

#include "core/index/dead_rows.h"
#include "core/index/fragment.h"
#include "core/table/definition.h"

namespace hayfork {

/// Slices `batches` into fragments of at most the table's fragment_rows, with its column names.
arrow::Result<FragmentList> CutIntoFragments(const arrow::RecordBatchVector& batches,
                                             const TableDefinition& table);

/// The rows of one version of a memory table.
///
/// A row keeps its number, so the indexes only ever gain entries, until enough rows are dead to
/// make Compact worthwhile. A write therefore costs time in proportion to its own size, even when
/// its part of the next compaction is counted.
class MemoryRows {
 public:
  const FragmentList& fragments() const { return fragments_; }
  const DeadRows& dead() const { return dead_; }
  int64_t live_rows() const { return fragments_.num_rows() - dead_.count(); }

  void Erase(std::span<const RowId> rows) { dead_.Add(rows); }

  /// Appends fragments that hold `bytes` bytes. With `merge`, it joins tiny fragments at the end
  /// into one. Returns how many fragments at the start are unchanged.
  arrow::Result<size_t> Append(const FragmentList& added, int64_t bytes, bool merge,
                               const TableDefinition& table);

  bool NeedsCompaction() const;

  /// Copies the live rows into full fragments, and numbers them anew. It copies even fragments
  /// without a dead row, because a slice keeps its whole batch alive.
  arrow::Result<MemoryRows> Compact(const TableDefinition& table) const;

  /// Returns the same rows with the columns of `to`. They now have those of `from`.
  arrow::Result<MemoryRows> Reshape(const TableDefinition& from, const TableDefinition& to) const;

 private:
  /// Returns the first of the last fragments that should be merged, or their count if none should.
  size_t MergeStart(int64_t fragment_rows) const;

  FragmentList fragments_;
  DeadRows dead_;
  int64_t bytes_ = 0;
  /// The value of `bytes_` at the last time when no row was dead.
  int64_t clean_bytes_ = 0;
};

}  // namespace hayfork
