#include "duckdb/field_finder.h"

#include <utility>

#include <arrow/type.h>

#include "core/predicate/field_function.h"

namespace hayfork {
namespace {

/// Returns null unless `expression` calls a function that an index can be on.
const FieldFunction* FieldFunctionOf(const duck::Expression& expression) {
  if (expression.GetType() != duck::ExpressionType::BOUND_FUNCTION) return nullptr;
  const std::string name = expression.GetFunctionName();
  return name == "lcase" ? FindFieldFunction(FieldStep::kLower) : FindFieldFunction(name);
}

}  // namespace

std::optional<Operand> FieldFinder::ValueOf(const duck::Expression& expression) const {
  const FieldFunction* function = FieldFunctionOf(expression);
  if (function == nullptr) return WithKeys(Find(expression));
  return Computed(ValueOf(expression.GetChild(0)), function->kind);
}

std::optional<Operand> FieldFinder::ValueOrElementOf(const duck::Expression& expression) const {
  if (const FieldFunction* function = FieldFunctionOf(expression)) {
    return Computed(ValueOrElementOf(expression.GetChild(0)), function->kind);
  }
  const bool is_element = expression.GetType() == duck::ExpressionType::BOUND_FUNCTION &&
                          expression.GetFunctionName() == kElementMarker;
  return is_element ? ElementsOf(expression.GetChild(0)) : WithKeys(Find(expression));
}

std::optional<Operand> FieldFinder::Computed(const std::optional<Operand>& argument,
                                             FieldStep::Kind function) const {
  if (!argument || !argument->is_plain_text() || argument->field.is_computed()) return std::nullopt;
  return WithKeys(argument->field.Through(function));
}

std::optional<Operand> FieldFinder::ElementsOf(const duck::Expression& list) const {
  const bool cast = list.GetType() == duck::ExpressionType::OPERATOR_CAST;
  const std::optional<FieldRef> field = cast ? Find(list.GetChild(0)) : Find(list);
  if (!field || (cast && list.GetReturnType().GetTypeId() != duck::LogicalTypeId::LIST))
    return std::nullopt;
  std::optional<Operand> elements = WithKeys(Inside(*field, {FieldStep::kElements}));
  if (elements && cast) elements->wrapper = Operand::kCast;
  return elements;
}

std::optional<FieldRef> FieldFinder::Find(const duck::Expression& expression) const {
  using enum duck::ExpressionType;
  if (expression.GetType() == BOUND_COLUMN_REF) {
    const duck::idx_t column = expression.GetColumnIndex();
    if (std::cmp_greater_equal(column, schema_.num_fields())) return std::nullopt;
    return FieldRef{static_cast<int>(column)};
  }
  if (expression.GetType() != BOUND_FUNCTION || expression.GetChildCount() != 2 ||
      expression.GetChild(1).GetType() != VALUE_CONSTANT) {
    return std::nullopt;
  }
  const std::string function = expression.GetFunctionName();
  const bool entry = function == "map_extract_value";
  if (!entry && function != "struct_extract" && function != "array_extract") return std::nullopt;
  const std::optional<FieldRef> parent = Find(expression.GetChild(0));
  const duck::Value name = expression.GetChild(1).GetConstantValue();
  if (!parent || name.IsNull()) return std::nullopt;
  if (name.GetLogicalType().GetTypeId() == duck::LogicalTypeId::VARCHAR) {
    return Inside(*parent,
                  {entry ? FieldStep::kEntry : FieldStep::kMember, ReadConstant(name)->key});
  }
  return entry ? Inside(*parent, {FieldStep::kEntry, name.ToText()}) : std::nullopt;
}

std::optional<FieldRef> FieldFinder::Inside(FieldRef parent, FieldStep step) const {
  if (FieldType(schema_, parent)->num_fields() == 0) return std::nullopt;
  parent.path.push_back(std::move(step));
  const arrow::Result<FieldRef> field =
      ResolveField(schema_, parent.column, std::move(parent.path));
  return field.ok() ? std::optional(*field) : std::nullopt;
}

std::optional<Operand> FieldFinder::WithKeys(const std::optional<FieldRef>& field) const {
  const std::optional<KeyType> type = field ? KeyTypeOf(*FieldType(schema_, *field)) : std::nullopt;
  return type ? std::optional(Operand{*field, *type}) : std::nullopt;
}

}  // namespace hayfork
