#include "filter_tree.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <array>

#include <arrow/api.h>
#include <arrow/python/pyarrow.h>

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/predicate/column_view.h"

namespace hayfork::python {

FieldRef FieldOfNames(nb::handle names, const arrow::Schema& schema) {
  const auto parts = nb::cast<std::vector<std::string>>(names);
  FieldPath path;
  for (size_t i = 1; i < parts.size(); ++i) path.push_back({FieldStep::kMember, parts[i]});
  for (int column = 0; column < schema.num_fields(); ++column) {
    if (!SameName(schema.field(column)->name(), parts.at(0))) continue;
    return OrRaise(ResolveField(schema, column, std::move(path)));
  }
  Raise(Invalid("there is no column \"{}\"", parts.at(0)));
}

std::vector<Key> KeysOfArray(nb::handle values, const arrow::Schema& schema,
                             const FieldRef& field) {
  const auto array = OrRaise(arrow::py::unwrap_array(values.ptr()));
  const std::optional<KeyType> given = KeyTypeOf(*array->type());
  const std::optional<KeyType> wanted = KeyTypeOf(*FieldType(schema, field));
  if (!given || !wanted || !given->SameKeys(*wanted) || array->null_count() > 0) {
    Raise(Invalid("these values of type {} are no keys of {}", array->type()->ToString(),
                  FieldText(schema, field)));
  }
  const ColumnView view(*array->data());
  std::vector<Key> keys(array->length());
  KeyBuffer buffer;
  for (int64_t i = 0; i < array->length(); ++i) keys[i] = view.KeyAt(i, buffer);
  return keys;
}

Predicate PredicateOfTree(nb::handle tree, const arrow::Schema& schema) {
  const auto node = nb::cast<nb::tuple>(tree);
  const auto name = nb::cast<std::string>(node[0]);
  if (name == "and" || name == "or") {
    std::vector<Predicate> children;
    for (const nb::handle child : nb::cast<nb::list>(node[1])) {
      children.push_back(PredicateOfTree(child, schema));
    }
    return name == "and" ? Predicate::And(std::move(children)) : Predicate::Or(std::move(children));
  }
  if (name == "not") return Predicate::Not(PredicateOfTree(node[1], schema));
  if (name == "estimate") {
    return Predicate::Approximate(PredicateOfTree(node[1], schema),
                                  PredicateOfTree(node[2], schema));
  }

  const FieldRef field = FieldOfNames(node[1], schema);
  if (name == "null") return Predicate::IsNull(field);
  if (name == "starts" || name == "contains") {
    const auto bytes = nb::cast<nb::bytes>(node[2]);
    std::string text(bytes.c_str(), bytes.size());
    return name == "starts" ? Predicate::StartsWith(field, text)
                            : Predicate::Contains(field, std::move(text), /*ignore_case=*/false);
  }
  std::vector<Key> keys = KeysOfArray(node[2], schema, field);
  if (name == "in") return Predicate::In(field, std::move(keys));
  constexpr auto kComparisons = std::to_array<std::pair<std::string_view, Comparison>>({
      {"<", Comparison::kLess},
      {"<=", Comparison::kLessEqual},
      {">", Comparison::kGreater},
      {">=", Comparison::kGreaterEqual},
  });
  for (const auto& [sign, comparison] : kComparisons) {
    if (name == sign) return Predicate::Compare(field, comparison, std::move(keys.at(0)));
  }
  Raise("InternalError", fmt::format("a filter has no test named \"{}\"", name));
}

}  // namespace hayfork::python
