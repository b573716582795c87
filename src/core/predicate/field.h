// Names a field, which is a column or a value nested inside one, and converts such names to and
// from text.

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace hayfork {

/// One step into a nested value. Packs store the numbers of Kind, so they must not change.
struct FieldStep {
  enum Kind : uint8_t {
    kMember = 0,    ///< `.name`, of a struct
    kEntry = 1,     ///< `['key']` or `[7]`, of a map
    kElements = 2,  ///< `[]`, of a list; only ever the last step
  };

  Kind kind = kMember;
  /// The member's name as the schema spells it, or the map's key as text or as decimal digits.
  std::string name;

  bool operator==(const FieldStep&) const = default;
};

using FieldPath = std::vector<FieldStep>;

/// Identifies the values that a condition tests or that an index covers. An index applies to a
/// condition only if their FieldRefs are equal.
///
/// Under a NULL parent or a missing key, the value is NULL. A condition on a list's elements holds
/// for a row if it holds for any of them.
struct FieldRef {
  /// The top-level column.
  int column = 0;
  FieldPath path;

  bool is_nested() const { return !path.empty(); }
  bool is_elements() const { return is_nested() && path.back().kind == FieldStep::kElements; }
  bool operator==(const FieldRef&) const = default;
};

/// Checks `path` against the column's type, and respells its names as the schema does.
arrow::Result<FieldRef> ResolveField(const arrow::Schema& schema, int column, FieldPath path);

/// Returns the type of a field, which must exist in `schema`.
std::shared_ptr<arrow::DataType> FieldType(const arrow::Schema& schema, const FieldRef& field);

/// Writes a field as `level`, `"a.b"`, `resource.service`, `attrs['user.id']` or `tags[]`. A name
/// is quoted unless it is a plain word for which `is_reserved`, if given, is false.
std::string FieldText(const arrow::Schema& schema, const FieldRef& field,
                      bool (*is_reserved)(std::string_view) = nullptr);

/// Parses what FieldText writes. Names match in any ASCII case.
arrow::Result<FieldRef> ParseField(const arrow::Schema& schema, std::string_view text);

/// Finds a field that a user named outside SQL. A column with exactly that name comes first, and
/// otherwise this is ParseField.
arrow::Result<FieldRef> FindField(const arrow::Schema& schema, std::string_view written);

/// Returns a field's name for messages and for FindField: a column's bare name, or else FieldText.
std::string FieldLabel(const arrow::Schema& schema, const FieldRef& field);

/// Splits a list such as `a, b['x,y']` at the commas outside quotes, and trims each item.
std::vector<std::string> SplitFieldList(std::string_view list);

}  // namespace hayfork
