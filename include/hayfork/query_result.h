#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include <arrow/result.h>
#include <arrow/type_fwd.h>
#include <arrow/util/decimal.h>

#include "hayfork/stats.h"

namespace hayfork {

class Cursor;

/// The rows of one statement. They are read once from first to last, as Arrow data or row by row.
///
/// Rows stream, so an error can also arise while reading. A result sees the tables as they were
/// when its statement started, and may outlive its session and its database. Use it from one
/// thread at a time.
class QueryResult {
 public:
  QueryResult(QueryResult&&) noexcept;
  QueryResult& operator=(QueryResult&&) noexcept;
  ~QueryResult();

  /// Returns the result's columns. There are none for a kind of statement that returns no rows.
  const std::shared_ptr<arrow::Schema>& schema() const;

  /// Returns how many rows a write inserted, changed or deleted.
  int64_t rows_changed() const;

  /// Returns the work done so far. It is complete once every row has been read.
  Stats stats() const;

  /// Returns the next batch of rows, or null after the last.
  arrow::Result<std::shared_ptr<arrow::RecordBatch>> NextBatch();

  /// Returns all of the rows that have not been read yet.
  arrow::Result<std::shared_ptr<arrow::Table>> ToArrow();

  /// Moves to the next row, or returns false after the last. After a key lookup this reads the
  /// values in place and builds no Arrow data, which makes it the quickest way to read a few rows.
  arrow::Result<bool> NextRow();

  /// These return the current row's values. A getter fails on NULL, and on a column of another
  /// type.
  arrow::Result<bool> IsNull(int column) const;
  arrow::Result<bool> GetBool(int column) const;
  /// Reads an integer that fits, or a date, time or timestamp as a count of its Arrow type's unit.
  arrow::Result<int64_t> GetInt64(int column) const;
  /// Reads a FLOAT or a DOUBLE.
  arrow::Result<double> GetDouble(int column) const;
  /// Reads a decimal's digits. Its scale is in schema().
  arrow::Result<arrow::Decimal128> GetDecimal(int column) const;
  /// Reads text, a blob or a UUID's 16 bytes. The view is valid until the result moves on.
  arrow::Result<std::string_view> GetString(int column) const;
  /// Reads a value of any type, including NULL.
  arrow::Result<std::shared_ptr<arrow::Scalar>> GetScalar(int column) const;

 private:
  friend struct Internals;
  explicit QueryResult(std::unique_ptr<Cursor> cursor);

  std::unique_ptr<Cursor> cursor_;
};

}  // namespace hayfork
