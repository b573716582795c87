// Encodes a row as bytes. The row has one cell for each column that the table had ever had when the
// row was written, in the order of their field ids (ColumnOrigin::id). Columns can therefore be
// added and dropped without rewriting any row.

#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/status.h>

#include "core/table/table.h"
#include "stores/row/cells.h"

namespace hayfork::rowstore {

class ValueCodec {
 public:
  explicit ValueCodec(const TableDefinition& table);

  const std::shared_ptr<arrow::Schema>& schema() const { return schema_; }

  std::vector<CellWriter> WritersOf(const Fragment& rows) const;
  /// Sets `value` to the encoding of one row, which is never empty.
  void Encode(std::span<const CellWriter> columns, int64_t row, std::string* value) const;
  /// Does the same, given one cell for each column.
  void Join(std::span<const Cell> cells, std::string* value) const;

  /// Decodes a row into one cell for each column.
  arrow::Status Split(std::string_view value, std::vector<Cell>* cells) const;

 private:
  std::shared_ptr<arrow::Schema> schema_;
  /// The column that has each field id, or -1 if it was dropped.
  std::vector<int> columns_;
  /// Each column's ColumnOrigin::earlier_value, as AppendCell writes it.
  std::vector<std::string> earlier_values_;
};

/// Decodes rows into batches. The codec must outlive the decoder.
class RowDecoder {
 public:
  RowDecoder(const ValueCodec& codec, std::span<const int> columns);

  arrow::Status Append(std::string_view value);

  int64_t rows() const { return rows_; }
  bool is_full() const;

  /// Returns a batch of the chosen columns, and leaves the decoder empty.
  std::shared_ptr<arrow::RecordBatch> Finish();

  /// Works like Append for rows that TakeFetched will return, of which there may be any number.
  arrow::Status Collect(std::string_view value);
  /// Returns the collected rows, with each column at its position in the table.
  FetchedRows TakeFetched();

 private:
  /// Moves the rows so far into `fetched_`, as one fragment.
  void EndFragment();

  const ValueCodec& codec_;
  const std::vector<int> columns_;
  std::vector<ColumnBuilder> builders_;
  std::vector<Cell> cells_;
  int64_t rows_ = 0;
  size_t bytes_ = 0;
  FetchedRows fetched_;
};

/// A fragment of one row that is refilled for each lookup, because making a fragment costs more
/// than finding the row.
class SingleRow {
 public:
  /// Returns null if one of the columns is nested.
  static std::unique_ptr<SingleRow> Make(const std::shared_ptr<arrow::Schema>& schema,
                                         std::span<const int> columns);

  /// Replaces the row, which nobody may be reading. Returns false if the new row does not fit.
  bool Fill(std::span<const Cell> cells);

  const Fragment& fragment() const { return *fragment_; }

 private:
  struct Slot {
    int column = 0;
    CellShape shape;
    arrow::ArrayData* data = nullptr;
    uint8_t validity = 0;
    /// The value, or its two offsets.
    alignas(16) uint8_t value[16] = {};
  };

  std::vector<Slot> slots_;
  std::string bytes_;
  std::optional<Fragment> fragment_;
};

}  // namespace hayfork::rowstore
