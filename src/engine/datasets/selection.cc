#include "engine/datasets/selection.h"

#include <algorithm>
#include <utility>

#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/string.h>
#include <boost/algorithm/string/replace.hpp>
#include <fmt/ranges.h>

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/predicate/sql_type.h"

namespace hayfork {
namespace {

/// Returns a condition that holds where `value`, of the type `from`, loses nothing by becoming
/// `to`.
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

using SelectedColumns = std::vector<Selection::Column>;

/// Returns the members of a column of objects, and none for any other column.
SelectedColumns MembersOf(const Selection::Column& column) {
  SelectedColumns members;
  if (column.field->type()->id() != arrow::Type::STRUCT) return members;
  for (const auto& field : column.field->type()->fields()) {
    members.push_back(
        {field, fmt::format("struct_extract({}, {})", column.value, Quote(field->name(), '\''))});
  }
  return members;
}

arrow::Result<Selection::Column> FollowPointer(const std::string& pointer,
                                               SelectedColumns members) {
  constexpr size_t kMostPositionDigits = 9;
  Selection::Column value;
  for (const std::string_view escaped :
       arrow::internal::SplitString(std::string_view(pointer).substr(1), '/')) {
    // These are the two escapes of RFC 6901.
    std::string step(escaped);
    boost::replace_all(step, "~1", "/");
    boost::replace_all(step, "~0", "~");
    const bool is_position = !step.empty() && step.size() <= kMostPositionDigits &&
                             step.find_first_not_of("0123456789") == std::string::npos;
    if (is_position && value.field && value.field->type()->id() == arrow::Type::LIST) {
      value = {value.field->type()->field(0),
               fmt::format("list_extract({}, {})", value.value, std::stoi(step) + 1)};
    } else {
      const auto member = std::ranges::find(
          members, step, [](const Selection::Column& each) { return each.field->name(); });
      if (member == members.end())
        return Invalid("json_pointer: \"{}\" leads nowhere, as there is no \"{}\"", pointer, step);
      value = *member;
    }
    members = MembersOf(value);
  }
  return value;
}

arrow::Result<Selection> RowsAtPointer(const std::string& pointer, const Selection& documents) {
  ARROW_ASSIGN_OR_RAISE(Selection::Column row, FollowPointer(pointer, documents.columns));
  const std::string missing =
      fmt::format("json_pointer: a document has nothing at \"{}\"", pointer);
  row.value = fmt::format("CASE WHEN {0} IS NULL THEN error({1}) ELSE {0} END", row.value,
                          Quote(missing, '\''));
  if (row.field->type()->id() == arrow::Type::LIST)
    row = {row.field->type()->field(0), fmt::format("unnest({})", row.value)};
  Selection rows{
      .columns = MembersOf({row.field, R"("hayfork row")"}),
      .from = fmt::format(R"((SELECT *, {} AS "hayfork row" FROM {}))", row.value, documents.from)};
  if (!rows.columns.empty()) return rows;
  return Invalid("json_pointer: \"{}\" must lead to an object or an array of objects, not to {}",
                 pointer, SqlTypeName(*row.field->type()));
}

/// Appends `column` to `flat`, or if it holds objects, a column for each of their members.
void Flatten(const Selection::Column& column, SelectedColumns& flat) {
  SelectedColumns members = MembersOf(column);
  if (members.empty()) flat.push_back(column);
  for (Selection::Column& member : members) {
    member.field = member.field->WithName(column.field->name() + "." + member.field->name());
    Flatten(member, flat);
  }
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

arrow::Result<Selection> ShapeJson(const JsonSpec& json, Selection documents) {
  Selection rows = std::move(documents);
  if (!json.pointer.empty()) {
    ARROW_ASSIGN_OR_RAISE(rows, RowsAtPointer(json.pointer, rows));
  }
  if (!json.flatten) return rows;
  for (const Selection::Column& column : std::exchange(rows.columns, {}))
    Flatten(column, rows.columns);
  return rows;
}

arrow::Status RefuseSocrata(const JsonSpec& json, const arrow::Schema& documents) {
  if (!json.detects_socrata || documents.GetFieldIndex("data") < 0 ||
      arrow::FieldRef("meta", "view", "columns").FindAll(documents).empty()) {
    return arrow::Status::OK();
  }
  return Invalid(
      "this is a response of Socrata's API, which is not supported; export the data as CSV, or set "
      "json_format to json to read the response as one row");
}

}  // namespace hayfork
