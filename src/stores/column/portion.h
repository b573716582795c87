// One Parquet file of a column table.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <arrow/result.h>

#include "core/parquet/write_portion.h"
#include "core/table/table.h"
#include "stores/column/table_files.h"

namespace hayfork {

/// What a column table's files are cut to. Tiny fragments, which only a test wants, make them tiny
/// too.
struct ColumnSizes {
  explicit ColumnSizes(const TableDefinition& table);

  /// About the most that rows take in memory: in one portion, and in the log.
  static constexpr int64_t kPortionBytes = 128 << 20;
  static constexpr int64_t kLogBytes = 16 << 20;

  int64_t fragment_rows;
  int64_t group_rows;
  int64_t portion_rows;
  /// With this many, the rows in the log become a portion.
  int64_t log_rows;
};

struct Portion {
  std::shared_ptr<const OwnedFile> file;
  /// Of the whole file.
  uint64_t checksum = 0;
  /// What its rows took in memory.
  int64_t memory_bytes = 0;
  /// The ColumnOrigin::id of each of its columns.
  std::vector<int> column_ids;
  std::vector<int64_t> group_rows;
  PortionDirectory directory;
  /// Verify has found it so, and upkeep goes around it.
  mutable std::atomic<bool> is_damaged = false;

  int64_t rows() const;

  /// Writes `rows`, which are of the table's stored types, and not none.
  static arrow::Result<std::shared_ptr<const Portion>> Write(const arrow::RecordBatchVector& rows,
                                                             const TableDefinition& table,
                                                             TableFiles& files,
                                                             const WriteContext& context);

  /// Reads all of it, and compares the checksum.
  arrow::Status Verify(const ReadContext& context) const;
};

using PortionPtr = std::shared_ptr<const Portion>;

/// What the rows take, even if they are slices of larger batches.
int64_t MemoryBytes(const arrow::RecordBatchVector& rows);

}  // namespace hayfork
