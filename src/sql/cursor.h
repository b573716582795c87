// Cursors, which give a QueryResult its rows.

#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/index/fragment.h"
#include "core/index/pruner.h"
#include "core/table/gather.h"
#include "hayfork/stats.h"

namespace hayfork {

class Stopwatch {
 public:
  double elapsed_us() const {
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start_)
        .count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

class Cursor {
 public:
  virtual ~Cursor() = default;

  /// Returns the columns, in result types (core/table/stored_type.h).
  virtual const std::shared_ptr<arrow::Schema>& schema() const = 0;
  virtual Stats stats() const = 0;
  virtual int64_t rows_changed() const { return 0; }

  /// These two behave as QueryResult's methods of the same names.
  virtual arrow::Result<std::shared_ptr<arrow::RecordBatch>> NextBatch() = 0;
  virtual arrow::Result<bool> NextRow() = 0;

  /// Returns the number of rows, read or not, if all stay in their fragments while the cursor
  /// lives.
  virtual std::optional<size_t> located_rows() const { return std::nullopt; }
  /// Returns where the values of one column of those rows lie.
  virtual GatherSource LocatedColumn(int /*column*/) const { return {}; }

  /// Returns what each index did, for a short scan in the lookup lane.
  virtual std::span<const IndexUse> index_uses() const { return {}; }

  /// Returns the row that NextRow moved to. Its fragment is null when there is none.
  RowRef row() const { return row_; }
  /// Returns where a column of the result lies in that fragment.
  int FragmentColumn(int column) const { return columns_.empty() ? column : columns_[column]; }

 protected:
  RowRef row_;
  std::span<const int> columns_;
};

/// A cursor whose rows arrive as batches.
class BatchCursor : public Cursor {
 public:
  arrow::Result<std::shared_ptr<arrow::RecordBatch>> NextBatch() final;
  arrow::Result<bool> NextRow() final;

 protected:
  /// Returns the next batch, or null after the last.
  virtual arrow::Result<std::shared_ptr<arrow::RecordBatch>> Produce() = 0;

 private:
  std::optional<Fragment> current_;
  int32_t next_ = 0;
};

/// Returns the result of a statement that has ended. `rows` is null unless it returns rows.
std::unique_ptr<Cursor> FinishedCursor(std::shared_ptr<arrow::RecordBatch> rows, Stats stats,
                                       int64_t rows_changed = 0);

arrow::Result<arrow::RecordBatchVector> ReadAll(Cursor& cursor);

}  // namespace hayfork
