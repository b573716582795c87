#include "sql/lane/aggregate.h"

#include <algorithm>
#include <vector>

#include <arrow/api.h>

#include "core/table/gather.h"
#include "sql/lane/row_sorter.h"

namespace hayfork {
namespace {

using Function = LookupOutput::Kind;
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

ArrayResult Evaluate(const LookupOutput& aggregate, std::span<const RowRef> joined, size_t width,
                     const std::shared_ptr<arrow::DataType>& type) {
  const Function function = aggregate.kind;
  const int column = aggregate.field.field.column;
  const auto count = [](size_t n) {
    return arrow::MakeArrayFromScalar(arrow::Int64Scalar(static_cast<int64_t>(n)), 1);
  };
  if (function == Function::kConstant)
    return RepeatValue(aggregate.constant, arrow::field("", type), 1);
  if (function == Function::kCountRows) return count(joined.size() / width);
  if (function == Function::kExists)
    return arrow::MakeArrayFromScalar(arrow::BooleanScalar(!joined.empty()), 1);
  std::vector<RowRef> rows;
  for (size_t at = aggregate.field.table; at < joined.size(); at += width) {
    if (!joined[at].fragment->column(column).IsNull(joined[at].offset)) rows.push_back(joined[at]);
  }
  if (function == Function::kCount) return count(rows.size());
  if (rows.empty()) return arrow::MakeArrayOfNull(type, 1);
  if (function == Function::kSum) return Sum(rows, column, type);
  const auto less = [&](RowRef a, RowRef b) { return CompareInColumn(a, b, column) < 0; };
  const RowRef best =
      function == Function::kMin ? std::ranges::min(rows, less) : std::ranges::max(rows, less);
  return GatherColumn({&best, 1}, column, type);
}

}  // namespace

std::shared_ptr<arrow::DataType> AggregateType(Function function,
                                               const std::shared_ptr<arrow::DataType>& column) {
  if (function == Function::kExists) return arrow::boolean();
  if (function == Function::kCountRows) return arrow::int64();
  const std::optional<KeyType> key = ComparableKeyType(*column);
  if (!key) return nullptr;
  if (function == Function::kCount) return arrow::int64();
  // Of two floats with one key, such as 0 and -0, either may be the least.
  if (function != Function::kSum) return key->family == KeyType::kFloat ? nullptr : column;
  if (key->family != KeyType::kNumber || key->form != KeyType::kWord) return nullptr;
  return arrow::decimal128(38, key->scale);
}

arrow::Status Aggregate(LookupRows* found) {
  const LookupPlan& plan = *found->plan;
  arrow::ArrayVector values;
  for (const int i : plan.output_columns) {
    ARROW_ASSIGN_OR_RAISE(
        values.emplace_back(),
        Evaluate(plan.outputs[i], found->rows, plan.tables.size(), plan.schema->field(i)->type()));
  }
  found->decoded = {std::make_shared<const Fragment>(
      arrow::RecordBatch::Make(plan.schema, 1, std::move(values)))};
  found->rows = {{found->decoded.front().get()}};
  return arrow::Status::OK();
}

}  // namespace hayfork
