// A portion is one Parquet file of a column table. It never changes once it is written.

#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <arrow/result.h>

#include "core/parquet/write_portion.h"
#include "stores/column/table_files.h"
#include "stores/table_writer.h"

namespace hayfork {

/// The sizes at which a column table cuts its files. A table with tiny fragments, which only tests
/// want, gets tiny files too.
struct ColumnTableSizes {
  explicit ColumnTableSizes(const TableDefinition& table);

  /// About the most memory that the rows of one portion, and the rows of the log, may take.
  static constexpr int64_t kPortionBytes = 128 << 20;
  static constexpr int64_t kLogBytes = 16 << 20;

  int64_t fragment_rows;
  int64_t group_rows;
  int64_t portion_rows;
  /// Once the log has this many rows, they become a portion.
  int64_t log_rows;
};

struct Portion {
  std::shared_ptr<const OwnedFile> file;
  /// The checksum of the whole file.
  uint64_t checksum = 0;
  /// How much memory the rows took before they were written.
  int64_t memory_bytes = 0;
  /// The field id (ColumnOrigin::id) of each column in the file.
  std::vector<int> column_ids;
  std::vector<int64_t> group_rows;
  PortionDirectory directory;
  /// Verify sets this when it finds damage. Compaction then leaves the portion alone.
  mutable std::atomic<bool> is_damaged = false;

  int64_t rows() const;

  /// Writes a new portion. There must be at least one row, in the table's stored types.
  static arrow::Result<std::shared_ptr<const Portion>> Write(const arrow::RecordBatchVector& rows,
                                                             const TableDefinition& table,
                                                             TableFiles& files,
                                                             const WriteContext& context);

  /// Reads the whole file, and compares its checksum.
  arrow::Status Verify(const ReadContext& context) const;
};

using PortionPtr = std::shared_ptr<const Portion>;

/// Returns how much memory the rows take. A slice counts only its own part of a larger batch.
int64_t MemoryBytes(const arrow::RecordBatchVector& rows);

}  // namespace hayfork
