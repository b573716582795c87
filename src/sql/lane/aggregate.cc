#include "sql/lane/aggregate.h"

#include <algorithm>
#include <vector>

#include <arrow/api.h>

#include "core/table/gather.h"

namespace hayfork {
namespace {

using Function = LookupShape::Function;
using ArrayResult = arrow::Result<std::shared_ptr<arrow::Array>>;

ArrayResult Sum(std::span<const RowRef> rows, int column,
                const std::shared_ptr<arrow::DataType>& type) {
  Int128 sum = 0;
  for (const RowRef row : rows) {
    sum += static_cast<int64_t>(row.fragment->column(column).Word(row.offset) ^ kSignBit);
  }
  const arrow::Decimal128 total(static_cast<int64_t>(sum >> 64), static_cast<uint64_t>(sum));
  return arrow::MakeArrayFromScalar(arrow::Decimal128Scalar(total, type), 1);
}

ArrayResult Evaluate(LookupPlan::Aggregate aggregate, std::span<const RowRef> all,
                     const std::shared_ptr<arrow::DataType>& type) {
  const auto [function, column] = aggregate;
  const auto count = [](size_t n) {
    return arrow::MakeArrayFromScalar(arrow::Int64Scalar(static_cast<int64_t>(n)), 1);
  };
  if (function == Function::kCountRows) return count(all.size());
  std::vector<RowRef> rows(all.begin(), all.end());
  std::erase_if(
      rows, [&](RowRef row) { return row.fragment->column(aggregate.column).IsNull(row.offset); });
  if (function == Function::kCount) return count(rows.size());
  if (rows.empty()) return arrow::MakeArrayOfNull(type, 1);
  if (function == Function::kSum) return Sum(rows, column, type);
  const auto less = [&](RowRef a, RowRef b) {
    KeyBuffer buffer_a;
    KeyBuffer buffer_b;
    return a.fragment->column(aggregate.column).KeyAt(a.offset, buffer_a) <
           b.fragment->column(aggregate.column).KeyAt(b.offset, buffer_b);
  };
  const RowRef best =
      function == Function::kMin ? std::ranges::min(rows, less) : std::ranges::max(rows, less);
  return GatherColumn({&best, 1}, column, type);
}

}  // namespace

std::shared_ptr<arrow::DataType> AggregateType(Function function,
                                               const std::shared_ptr<arrow::DataType>& column) {
  const std::optional<KeyType> key = ComparableKeyType(*column);
  if (!key) return nullptr;
  if (function == Function::kCount) return arrow::int64();
  // Of two floats with one key, such as 0 and -0, either may be the least.
  if (function != Function::kSum) return key->family == KeyType::kFloat ? nullptr : column;
  if (key->family != KeyType::kNumber || key->form != KeyType::kWord) return nullptr;
  return arrow::decimal128(38, key->scale);
}

arrow::Status Aggregate(const LookupPlan& plan, FetchedRows* found) {
  arrow::ArrayVector values;
  for (const int i : plan.outputs) {
    ARROW_ASSIGN_OR_RAISE(values.emplace_back(),
                          Evaluate(plan.aggregates[i], found->rows, plan.schema->field(i)->type()));
  }
  found->decoded = {std::make_shared<const Fragment>(
      arrow::RecordBatch::Make(plan.schema, 1, std::move(values)))};
  found->rows = {{found->decoded.front().get()}};
  return arrow::Status::OK();
}

}  // namespace hayfork
