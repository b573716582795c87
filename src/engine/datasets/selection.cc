#include "engine/datasets/selection.h"

#include <algorithm>

#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <fmt/ranges.h>

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/predicate/sql_type.h"

namespace hayfork {
namespace {

/// A condition that holds where `value`, of the type `from`, loses nothing by becoming `to`.
std::string IsExactAs(const std::string& value, const arrow::DataType& from,
                      const arrow::DataType& to, bool from_text) {
  const auto survives = [&](std::string_view compared_as) {
    return fmt::format("CAST(CAST({0} AS {1}) AS {2}) IS NOT DISTINCT FROM CAST({0} AS {2})", value,
                       SqlTypeName(to), compared_as);
  };
  if (from.id() == arrow::Type::STRING) {
    if (arrow::is_integer(to.id()) || arrow::is_decimal(to.id())) return survives("DOUBLE");
    return to.id() == arrow::Type::DATE32 ? survives("TIMESTAMP") : "true";
  }
  // A file's 1.50 has been read as a number by now, and would come back as "1.5".
  if (from_text && to.id() == arrow::Type::STRING && !arrow::is_integer(from.id()))
    return value + " IS NULL";
  // Whoever declares a floating-point type for fractions asks for the nearest value.
  if (arrow::is_floating(to.id()) &&
      (arrow::is_floating(from.id()) || arrow::is_decimal(from.id())))
    return "true";
  return survives(SqlTypeName(from));
}

}  // namespace

Selection Selection::Of(const arrow::Schema& schema, std::string from) {
  Selection selection{.from = std::move(from)};
  for (const auto& field : schema.fields())
    selection.columns.push_back({field, Quote(field->name(), '"')});
  return selection;
}

Selection::Column* Selection::Find(std::string_view name) {
  Column* found = nullptr;
  for (Column& column : columns) {
    if (column.field->name() == name) return &column;
    if (found == nullptr && SameName(column.field->name(), name)) found = &column;
  }
  return found;
}

std::string Selection::Sql() const {
  std::vector<std::string> items;
  items.reserve(columns.size());
  for (const auto& [field, value] : columns)
    items.push_back(fmt::format("{} AS {}", value, Quote(field->name(), '"')));
  return fmt::format("SELECT {} FROM {}", fmt::join(items, ", "), from);
}

arrow::Result<bool> ApplyDeclaredTypes(Duck& duck, std::span<const ColumnSpec> declared,
                                       bool from_text, Selection& selection) {
  bool converted = false;
  for (const ColumnSpec& spec : declared) {
    Selection::Column* column = selection.Find(spec.name);
    if (column == nullptr)
      return Invalid("columns: \"{}\" is declared, but the files have no such column", spec.name);
    if (spec.sql_type.empty()) continue;
    ARROW_ASSIGN_OR_RAISE(const auto typed,
                          At(fmt::format("columns: the type of \"{}\"", spec.name),
                             duck.Columns(std::make_shared<Execution>(),
                                          fmt::format("SELECT CAST(NULL AS {})", spec.sql_type))));
    const arrow::DataType& from = *column->field->type();
    const std::shared_ptr<arrow::DataType>& to = typed->field(0)->type();
    if (SqlTypeName(from) == SqlTypeName(*to)) continue;
    const std::string fault = fmt::format(
        "column \"{}\" is read as {}, and has a value that its declared type {} would not keep as "
        "it is; declare another type{}",
        spec.name, SqlTypeName(from), SqlTypeName(*to),
        from_text && to->id() == arrow::Type::STRING ? ", or set csv_all_varchar in params" : "");
    column->value = fmt::format("CASE WHEN {} THEN CAST({} AS {}) ELSE error({}) END",
                                IsExactAs(column->value, from, *to, from_text), column->value,
                                SqlTypeName(*to), Quote(fault, '\''));
    column->field = column->field->WithType(to);
    converted = true;
  }
  return converted;
}

}  // namespace hayfork
