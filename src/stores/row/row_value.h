// A row as bytes: a cell for each column that the table had ever had when the row was written, by
// ColumnOrigin::id. So columns come and go without a row being touched.

#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/status.h>

#include "core/index/fragment.h"
#include "core/table/definition.h"
#include "stores/row/cells.h"

namespace hayfork::rowstore {

class ValueCodec {
 public:
  explicit ValueCodec(const TableDefinition& table);

  const std::shared_ptr<arrow::Schema>& schema() const { return schema_; }

  std::vector<CellWriter> WritersOf(const Fragment& rows) const;
  /// Replaces `value`, which is then not empty.
  void Encode(std::span<const CellWriter> columns, int64_t row, std::string* value) const;
  /// The same, from one cell for each column.
  void Join(std::span<const Cell> cells, std::string* value) const;

  /// Gives one cell for each column.
  arrow::Status Split(std::string_view value, std::vector<Cell>* cells) const;

 private:
  std::shared_ptr<arrow::Schema> schema_;
  /// By id; -1 for one that was dropped.
  std::vector<int> columns_;
  /// By column, as AppendCell writes them.
  std::vector<std::string> earlier_values_;
};

/// Collects rows into batches. The codec must outlive it.
class RowDecoder {
 public:
  RowDecoder(const ValueCodec& codec, std::span<const int> columns);

  arrow::Status Append(std::string_view value);

  int64_t rows() const { return rows_; }
  bool is_full() const;

  /// With the chosen columns alone. Starts anew, too.
  std::shared_ptr<arrow::RecordBatch> Finish();
  /// The same, with each column where the table has it.
  std::shared_ptr<const Fragment> FinishInPlace();

 private:
  const ValueCodec& codec_;
  const std::vector<int> columns_;
  std::vector<ColumnBuilder> builders_;
  std::vector<Cell> cells_;
  int64_t rows_ = 0;
  size_t bytes_ = 0;
};

/// A fragment of one row that is filled again and again, since making one costs more than finding
/// the row does.
class SingleRow {
 public:
  /// Null if one of the columns is nested.
  static std::unique_ptr<SingleRow> Make(const std::shared_ptr<arrow::Schema>& schema,
                                         std::span<const int> columns);

  /// Nobody may be reading the fragment. False if the row does not fit.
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
