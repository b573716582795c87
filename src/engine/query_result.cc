#include "hayfork/query_result.h"

#include <arrow/api.h>

#include "core/base/bytes.h"
#include "core/base/error.h"
#include "core/predicate/sql_type.h"
#include "core/table/gather.h"
#include "sql/cursor.h"

namespace hayfork {
namespace {

using arrow::Type;

/// One value of a cursor's current row.
class Cell {
 public:
  Cell(const Cursor& cursor, int column) : cursor_(cursor), column_(column), row_(cursor.row()) {
    const arrow::FieldVector& fields = cursor.schema()->fields();
    if (row_.fragment == nullptr || static_cast<size_t>(column) >= fields.size()) return;
    view_ = &row_.fragment->column(cursor.FragmentColumn(column));
    type_ = fields[column]->type().get();
  }

  bool exists() const { return view_ != nullptr; }
  /// Type::NA when there is no value to read.
  Type::type id() const { return exists() && !view_->IsNull(row_.offset) ? type_->id() : Type::NA; }
  const arrow::DataType& type() const { return *type_; }

  uint64_t Word() const { return view_->Word(row_.offset); }
  std::string_view Bytes() const { return view_->Bytes(row_.offset); }
  template <typename T>
  T Stored() const {
    return LoadLittle<T>(view_->Stored(row_.offset));
  }
  arrow::Decimal128 Decimal() const { return arrow::Decimal128(view_->Stored(row_.offset)); }

  [[gnu::cold]] arrow::Status Error(std::string_view wanted) const {
    if (row_.fragment == nullptr) return Invalid("there is no current row; call NextRow");
    if (!exists()) return Invalid("the result has no column {}", column_);
    const std::string& name = cursor_.schema()->field(column_)->name();
    if (id() == Type::NA) return Invalid("column \"{}\" is NULL; ask IsNull first", name);
    return Invalid("column \"{}\" holds a {}, which is not {}", name, SqlTypeName(*type_), wanted);
  }

 private:
  const Cursor& cursor_;
  int column_;
  RowRef row_;
  const ColumnView* view_ = nullptr;
  const arrow::DataType* type_ = nullptr;
};

}  // namespace

QueryResult::QueryResult(std::unique_ptr<Cursor> cursor) : cursor_(std::move(cursor)) {}
QueryResult::QueryResult(QueryResult&&) noexcept = default;
QueryResult& QueryResult::operator=(QueryResult&&) noexcept = default;
QueryResult::~QueryResult() = default;

const std::shared_ptr<arrow::Schema>& QueryResult::schema() const { return cursor_->schema(); }

int64_t QueryResult::rows_changed() const { return cursor_->rows_changed(); }

Stats QueryResult::stats() const { return cursor_->stats(); }

arrow::Result<std::shared_ptr<arrow::RecordBatch>> QueryResult::NextBatch() try {
  return cursor_->NextBatch();
} catch (const std::bad_alloc&) {
  return OutOfMemory();
}

arrow::Result<std::shared_ptr<arrow::Table>> QueryResult::ToArrow() try {
  ARROW_ASSIGN_OR_RAISE(const arrow::RecordBatchVector batches, ReadAll(*cursor_));
  return arrow::Table::FromRecordBatches(schema(), batches);
} catch (const std::bad_alloc&) {
  return OutOfMemory();
}

arrow::Result<bool> QueryResult::NextRow() try {
  return cursor_->NextRow();
} catch (const std::bad_alloc&) {
  return OutOfMemory();
}

arrow::Result<bool> QueryResult::IsNull(int column) const {
  const Cell cell(*cursor_, column);
  if (!cell.exists()) return cell.Error("");
  if (cell.id() != Type::SPARSE_UNION) return cell.id() == Type::NA;
  const RowRef row = cursor_->row();
  return row.fragment->batch()->column(cursor_->FragmentColumn(column))->IsNull(row.offset);
}

arrow::Result<bool> QueryResult::GetBool(int column) const {
  const Cell cell(*cursor_, column);
  if (cell.id() != Type::BOOL) return cell.Error("a boolean");
  return cell.Word() != SignedWord(0);
}

arrow::Result<int64_t> QueryResult::GetInt64(int column) const {
  const Cell cell(*cursor_, column);
  const Type::type id = cell.id();
  if (id == Type::UINT64) {
    if (std::in_range<int64_t>(cell.Word())) return static_cast<int64_t>(cell.Word());
  } else if (arrow::is_integer(id) || id == Type::TIMESTAMP || id == Type::DATE32 ||
             id == Type::TIME64) {
    return static_cast<int64_t>(cell.Word() ^ kSignBit);
  } else if (id == Type::DECIMAL128 &&
             static_cast<const arrow::DecimalType&>(cell.type()).scale() == 0) {
    const auto number = cell.Stored<Int128>();
    if (number == static_cast<int64_t>(number)) return static_cast<int64_t>(number);
  }
  return cell.Error("an integer that fits in 64 bits");
}

arrow::Result<double> QueryResult::GetDouble(int column) const {
  const Cell cell(*cursor_, column);
  if (cell.id() == Type::DOUBLE) return cell.Stored<double>();
  if (cell.id() == Type::FLOAT) return cell.Stored<float>();
  return cell.Error("a FLOAT or a DOUBLE");
}

arrow::Result<arrow::Decimal128> QueryResult::GetDecimal(int column) const {
  const Cell cell(*cursor_, column);
  if (cell.id() != Type::DECIMAL128) return cell.Error("a decimal");
  return cell.Decimal();
}

arrow::Result<std::string_view> QueryResult::GetString(int column) const {
  const Cell cell(*cursor_, column);
  const Type::type id = cell.id();
  if (id == Type::STRING || id == Type::BINARY ||
      (id == Type::EXTENSION && KeyTypeOf(cell.type())->form == KeyType::kBytes)) {
    return cell.Bytes();
  }
  return cell.Error("text or bytes");
}

arrow::Result<std::shared_ptr<arrow::Scalar>> QueryResult::GetScalar(int column) const try {
  const Cell cell(*cursor_, column);
  if (!cell.exists()) return cell.Error("");
  const std::shared_ptr<arrow::DataType>& type = schema()->field(column)->type();
  if (cell.id() == Type::NA) return arrow::MakeNullScalar(type);
  const RowRef row = cursor_->row();
  ARROW_ASSIGN_OR_RAISE(const auto one,
                        GatherColumn({&row, 1}, cursor_->FragmentColumn(column), type));
  return one->GetScalar(0);
} catch (const std::bad_alloc&) {
  return OutOfMemory();
}

}  // namespace hayfork
