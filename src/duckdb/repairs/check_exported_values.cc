// DuckDB converts a query's rows to Arrow without looking whether each value fits. The checks here
// run as the last step of the plan, while the values are still whole.

#include <algorithm>

#include <duckdb/common/type_visitor.hpp>
#include <duckdb/common/vector/unified_vector_format.hpp>
#include <duckdb/main/config.hpp>
#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/optimizer/optimizer_extension.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression/list.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>

#include "duckdb/repairs/repairs.h"

namespace hayfork {
namespace {

using Values = duckdb::RecursiveUnifiedVectorFormat;

bool MayNotFit(const duckdb::LogicalType& type) {
  return duckdb::TypeVisitor::Contains(type, duckdb::LogicalTypeId::INTERVAL) ||
         duckdb::TypeVisitor::Contains(type, duckdb::LogicalTypeId::UNION);
}

bool IsNullAt(const Values& values, duckdb::idx_t row) {
  return !values.unified.validity.RowIsValid(values.unified.sel->get_index(row));
}

template <typename T>
const T& ValueAt(const Values& values, duckdb::idx_t row) {
  return duckdb::UnifiedVectorFormat::GetData<T>(
      values.unified)[values.unified.sel->get_index(row)];
}

void CheckValue(const Values& values, duckdb::idx_t row) {
  if (IsNullAt(values, row)) return;
  const duckdb::LogicalType& type = values.logical_type;
  const duckdb::idx_t place = values.unified.sel->get_index(row);
  duckdb::list_entry_t inner(place, 1);
  if (type.id() == duckdb::LogicalTypeId::INTERVAL) {
    int64_t nanos = 0;
    if (!__builtin_mul_overflow(ValueAt<duckdb::interval_t>(values, row).micros, 1000, &nanos))
      return;
    throw duckdb::OutOfRangeException(
        "an INTERVAL has over 2,562,047 hours, which Arrow cannot hold; give it in days instead");
  }
  if (type.id() == duckdb::LogicalTypeId::UNION &&
      IsNullAt(values.children[1 + ValueAt<uint8_t>(values.children[0], place)], place)) {
    throw duckdb::InvalidInputException(
        "a UNION holds a NULL member, which Arrow cannot tell from a NULL union; select "
        "union_tag() and the members apart");
  }
  if (type.InternalType() == duckdb::PhysicalType::LIST) {
    inner = ValueAt<duckdb::list_entry_t>(values, row);
  } else if (type.InternalType() == duckdb::PhysicalType::ARRAY) {
    const duckdb::idx_t size = duckdb::ArrayType::GetSize(type);
    inner = {place * size, size};
  }
  for (const Values& child : values.children) {
    for (duckdb::idx_t i = 0; i < inner.length; ++i) CheckValue(child, inner.offset + i);
  }
}

void PassChecked(duckdb::DataChunk& arguments, duckdb::ExpressionState&, duckdb::Vector& result) {
  Values values;
  duckdb::Vector::RecursiveToUnifiedFormat(arguments.data[0], values);
  for (duckdb::idx_t row = 0; row < arguments.size(); ++row) CheckValue(values, row);
  result.Reference(arguments.data[0]);
}

duckdb::unique_ptr<duckdb::Expression> Checked(duckdb::ClientContext& context,
                                               duckdb::unique_ptr<duckdb::Expression> column) {
  const duckdb::LogicalType type = column->GetReturnType();
  if (!MayNotFit(type)) return column;
  duckdb::ScalarFunction check(duckdb::Identifier("hayfork_fits_arrow"), {type}, type, PassChecked);
  check.SetFallible();
  duckdb::vector<duckdb::unique_ptr<duckdb::Expression>> arguments;
  arguments.push_back(std::move(column));
  return check.Bind(context, std::move(arguments));
}

void AddChecks(duckdb::OptimizerExtensionInput& input,
               duckdb::unique_ptr<duckdb::LogicalOperator>& plan) {
  plan->ResolveOperatorTypes();
  if (std::ranges::none_of(plan->types, MayNotFit)) return;
  const auto bindings = plan->GetColumnBindings();
  duckdb::vector<duckdb::unique_ptr<duckdb::Expression>> columns;
  for (size_t i = 0; i < bindings.size(); ++i) {
    columns.push_back(Checked(input.context, duckdb::make_uniq<duckdb::BoundColumnRefExpression>(
                                                 plan->types[i], bindings[i])));
  }
  auto checks = duckdb::make_uniq<duckdb::LogicalProjection>(
      input.optimizer.binder.GenerateTableIndex(), std::move(columns));
  checks->AddChild(std::move(plan));
  plan = std::move(checks);
}

}  // namespace

void CheckExportedValues(duckdb::DatabaseInstance& database) {
  duckdb::OptimizerExtension extension;
  extension.optimize_function = AddChecks;
  duckdb::OptimizerExtension::Register(duckdb::DBConfig::GetConfig(database), extension);
}

}  // namespace hayfork
