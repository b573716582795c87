#include "engine/datasets/json_shape.h"

#include <algorithm>
#include <utility>

#include <arrow/type.h>

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/predicate/sql_type.h"

namespace hayfork {
namespace {

using SelectedColumns = std::vector<Selection::Column>;

/// The members of a column of objects. None for any other column.
SelectedColumns MembersOf(const Selection::Column& column) {
  SelectedColumns members;
  if (column.field->type()->id() != arrow::Type::STRUCT) return members;
  for (const auto& field : column.field->type()->fields()) {
    members.push_back(
        {field, fmt::format("struct_extract({}, {})", column.value, Quote(field->name(), '\''))});
  }
  return members;
}

/// The keys and array positions of a pointer, as RFC 6901 writes them.
std::vector<std::string> PointerSteps(std::string_view pointer) {
  std::vector<std::string> steps;
  for (size_t i = 0; i < pointer.size(); ++i) {
    const std::string_view pair = pointer.substr(i, 2);
    if (pointer[i] == '/') {
      steps.emplace_back();
    } else if (pair == "~0" || pair == "~1") {
      steps.back() += pair == "~0" ? '~' : '/';
      ++i;
    } else {
      steps.back() += pointer[i];
    }
  }
  return steps;
}

arrow::Result<Selection::Column> FollowPointer(const std::string& pointer,
                                               SelectedColumns members) {
  constexpr size_t kMostPositionDigits = 9;
  Selection::Column value;
  for (const std::string& step : PointerSteps(pointer)) {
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
