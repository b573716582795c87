#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/session_pool.h"
#include "errors.h"
#include "sql/cursor.h"
#include "waiting.h"

namespace hayfork::python {

/// Holds a whole result, which can be read any number of times, even after the database is closed.
class Rows {
 public:
  /// Keeps a lookup's rows where they lie, and reads any other cursor to its end. It needs no GIL.
  static arrow::Result<Rows> Collect(std::unique_ptr<Cursor> cursor);
  Rows(std::shared_ptr<arrow::Schema> schema, arrow::RecordBatchVector batches);
  Rows(Rows&&) = default;

  int64_t size() const { return size_; }
  int64_t rows_changed() const { return rows_changed_; }
  const std::shared_ptr<arrow::Schema>& schema() const { return schema_; }
  Stats stats() const { return lookup_ ? lookup_->stats() : stats_; }

  /// Returns up to `count` rows from `first` on, as a list of tuples.
  nb::object Tuples(int64_t first, int64_t count) const;
  std::shared_ptr<arrow::Table> Table() const;

 private:
  Rows() = default;
  void Fill(std::span<const GatherSource> columns, PyObject** tuples) const;

  std::shared_ptr<arrow::Schema> schema_;
  int64_t size_ = 0;
  int64_t rows_changed_ = 0;
  // The rows are either in a lookup's cursor,
  std::unique_ptr<Cursor> lookup_;
  // or in batches. `ends_` has the number of the first row after each batch.
  arrow::RecordBatchVector batches_;
  std::vector<int64_t> ends_;
  Stats stats_;
};

/// Holds a statement whose rows are computed as they are read.
class Stream {
 public:
  Stream(SessionPool::Lease lease, std::unique_ptr<Cursor> cursor,
         std::shared_ptr<PendingWarnings> warnings);

  std::shared_ptr<arrow::Schema> schema() const { return schema_; }
  int64_t rows_changed() const { return rows_changed_; }
  Stats stats() const;

  /// Returns the next batch of rows, or nothing after the last.
  std::optional<Rows> Next();
  void Close();

 private:
  struct State {
    SessionPool::Lease lease;
    std::unique_ptr<Cursor> cursor;
    std::mutex mutex;
  };

  void End(const arrow::Status& status);

  std::shared_ptr<arrow::Schema> schema_;
  int64_t rows_changed_;
  std::shared_ptr<PendingWarnings> warnings_;
  std::atomic<bool> interrupted_ = false;
  ProcessBound<State> state_;
  /// These two keep the statement's outcome after `state_` is gone.
  Stats final_stats_;
  arrow::Status end_;
  bool closed_ = false;
};

/// Raises DataError if a result has a value that is not valid for its Arrow type.
void CheckFitsArrow(const arrow::Table& table);

}  // namespace hayfork::python
