#include "core/predicate/field_values.h"

#include <charconv>
#include <optional>

#include <arrow/api.h>
#include <arrow/compute/api_vector.h>

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/predicate/column_view.h"
#include "core/predicate/field_function.h"

namespace hayfork {
namespace {

using NestedArray = std::shared_ptr<arrow::Array>;

arrow::Status Misfit(const arrow::Array& parent) {
  return Invalid("a value of type {} lacks the nested field that is asked of it",
                 parent.type()->ToString());
}

arrow::Result<NestedArray> MemberOf(const arrow::Array& parent, const std::string& name) {
  if (parent.type_id() != arrow::Type::STRUCT) return Misfit(parent);
  for (int i = 0; i < parent.num_fields(); ++i) {
    if (!SameName(parent.type()->field(i)->name(), name)) continue;
    return static_cast<const arrow::StructArray&>(parent).GetFlattenedField(i);
  }
  return Misfit(parent);
}

std::optional<Key> KeyOfEntry(const std::string& name, const arrow::DataType& keys) {
  const std::optional<KeyType> type = KeyTypeOf(keys);
  if (!type) return std::nullopt;
  if (type->family == KeyType::kText) return name;
  int64_t number = 0;
  std::from_chars(name.data(), name.data() + name.size(), number);
  return CountKey(number, *type);
}

arrow::Result<NestedArray> EntryOf(const arrow::Array& parent, const std::string& name) {
  if (parent.type_id() != arrow::Type::MAP) return Misfit(parent);
  const auto& map = static_cast<const arrow::MapArray&>(parent);
  const auto& entries = static_cast<const arrow::StructArray&>(*map.values());
  const NestedArray keys = entries.field(0);
  const std::optional<Key> wanted = KeyOfEntry(name, *keys->type());
  const ColumnView view(*keys->data());
  KeyBuffer buffer;
  arrow::Int32Builder places;
  ARROW_RETURN_NOT_OK(places.Reserve(map.length()));
  for (int64_t row = 0; row < map.length(); ++row) {
    int32_t at = map.value_offset(row);
    const int32_t end = wanted && map.IsValid(row) ? map.value_offset(row + 1) : at;
    while (at < end && (view.IsNull(at) || view.KeyAt(at, buffer) != *wanted)) ++at;
    if (at < end) {
      places.UnsafeAppend(at);
    } else {
      places.UnsafeAppendNull();
    }
  }
  ARROW_ASSIGN_OR_RAISE(const NestedArray taken, places.Finish());
  return arrow::compute::Take(*entries.field(1), *taken);
}

template <typename List>
arrow::Result<FieldValues> ElementsOf(const arrow::Array& parent) {
  const auto& list = static_cast<const List&>(parent);
  ARROW_ASSIGN_OR_RAISE(const NestedArray elements, list.Flatten());
  FieldValues values{elements->data(), std::vector<int32_t>(list.length() + 1)};
  for (int64_t row = 0; row < list.length(); ++row) {
    values.starts[row + 1] = values.starts[row] + (list.IsValid(row) ? list.value_length(row) : 0);
  }
  return values;
}

}  // namespace

arrow::Result<FieldValues> ExtractField(const arrow::ArrayData& column,
                                        std::span<const FieldStep> path) {
  if (path.empty()) return FieldValues{column.Copy()};
  if (path.back().is_function()) {
    ARROW_ASSIGN_OR_RAISE(FieldValues values, ExtractField(column, path.first(path.size() - 1)));
    ARROW_ASSIGN_OR_RAISE(values.data,
                          ComputeField(*FindFieldFunction(path.back().kind), *values.data));
    return values;
  }
  NestedArray values = arrow::MakeArray(column.Copy());
  for (const FieldStep& step : path) {
    if (step.kind == FieldStep::kElements) {
      if (values->type_id() == arrow::Type::LIST) return ElementsOf<arrow::ListArray>(*values);
      if (values->type_id() != arrow::Type::FIXED_SIZE_LIST) return Misfit(*values);
      return ElementsOf<arrow::FixedSizeListArray>(*values);
    }
    ARROW_ASSIGN_OR_RAISE(values, step.kind == FieldStep::kMember ? MemberOf(*values, step.name)
                                                                  : EntryOf(*values, step.name));
  }
  return FieldValues{values->data()};
}

}  // namespace hayfork
