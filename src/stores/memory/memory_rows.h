#pragma once

#include <cstddef>
#include <cstdint>

#include <arrow/status.h>

#include "core/index/dead_rows.h"
#include "core/index/fragment.h"
#include "core/table/definition.h"

namespace hayfork {

/// Slices of `batches`, under the table's column names and of at most its fragment_rows.
arrow::Result<FragmentList> CutIntoFragments(const arrow::RecordBatchVector& batches,
                                             const TableDefinition& table);

/// The rows of one version of a memory table, and their upkeep.
///
/// Rows keep their numbers, so that the indexes only ever add entries, until dead ones are worth a
/// Compact. A write therefore costs its own size, and a share of the next compaction in proportion.
class MemoryRows {
 public:
  const FragmentList& fragments() const { return fragments_; }
  const DeadRows& dead() const { return dead_; }
  int64_t live_rows() const { return fragments_.num_rows() - dead_.count(); }

  void Erase(std::span<const RowId> rows) { dead_.Add(rows); }

  /// Appends fragments that hold `bytes` bytes. If `merge`, tiny fragments at the end become one.
  /// Returns how many leading fragments are as they were.
  arrow::Result<size_t> Append(const FragmentList& added, int64_t bytes, bool merge,
                               const TableDefinition& table);

  bool NeedsCompaction() const;

  /// The live rows, copied into full fragments and numbered anew. Even untouched fragments are
  /// copied, because a slice keeps its whole batch alive.
  arrow::Result<MemoryRows> Compact(const TableDefinition& table) const;

  /// The same rows, which have the columns of `from`, with those of `to`.
  arrow::Result<MemoryRows> Reshape(const TableDefinition& from, const TableDefinition& to) const;

 private:
  /// The first of the fragments at the end that should merge; size() if none should.
  size_t MergeStart(int64_t fragment_rows) const;

  FragmentList fragments_;
  DeadRows dead_;
  int64_t bytes_ = 0;
  /// `bytes_` when no row was last dead.
  int64_t clean_bytes_ = 0;
};

}  // namespace hayfork
