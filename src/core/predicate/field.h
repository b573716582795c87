// Names a field, which is a column, a value nested inside one, or a function of either. It also
// converts such names to and from text.

#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace hayfork {

/// One step from a value to another: into it, or through a function (field_function.h). Packs store
/// the numbers of Kind, so they must not change.
struct FieldStep {
  enum Kind : uint8_t {
    kMember = 0,    ///< `.name`, of a struct
    kEntry = 1,     ///< `['key']` or `[7]`, of a map
    kElements = 2,  ///< `[]`, of a list; only a function may follow
    kLower = 3,     ///< `lower(x)`, of text; this and the rest are only ever the last step
    kIp = 4,        ///< `ip(x)`, of text
  };

  Kind kind = kMember;
  /// The member's name as the schema spells it, or the map's key as text or as decimal digits.
  std::string name;

  bool is_function() const { return kind > kElements; }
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

  /// Whether it is anything but a whole column, so that its values come from ExtractField.
  bool is_nested() const { return !path.empty(); }
  /// Whether a row has a value for each element of a list.
  bool is_elements() const {
    return std::ranges::count(path, FieldStep::kElements, &FieldStep::kind) > 0;
  }
  bool is_computed() const { return is_nested() && path.back().is_function(); }

  /// Returns the field that a computed field is a function of.
  FieldRef Argument() const { return {column, {path.begin(), path.end() - 1}}; }
  bool IsComputedFrom(const FieldRef& other) const {
    return is_computed() && column == other.column && Argument() == other;
  }
  /// Returns a function of this field, which must be text that is not computed itself.
  FieldRef Through(FieldStep::Kind function) const {
    FieldRef computed = *this;
    computed.path.push_back({function});
    return computed;
  }

  bool operator==(const FieldRef&) const = default;
};

/// Checks `path` against the column's type, and respells its names as the schema does.
arrow::Result<FieldRef> ResolveField(const arrow::Schema& schema, int column, FieldPath path);

/// Returns the type of a field, which must exist in `schema`.
std::shared_ptr<arrow::DataType> FieldType(const arrow::Schema& schema, const FieldRef& field);

/// Writes a field as `level`, `"a.b"`, `resource.service`, `attrs['user.id']`, `tags[]` or
/// `lower(email)`. A name is quoted unless it is a plain word for which `is_reserved`, if given, is
/// false.
std::string FieldText(const arrow::Schema& schema, const FieldRef& field,
                      bool (*is_reserved)(std::string_view) = nullptr);

/// Parses what FieldText writes. Names match in any ASCII case.
arrow::Result<FieldRef> ParseField(const arrow::Schema& schema, std::string_view text);

/// Finds a field that a user named outside SQL. A column with exactly that name comes first, and
/// otherwise this is ParseField.
arrow::Result<FieldRef> FindField(const arrow::Schema& schema, std::string_view written);

/// Returns a field's name for messages and for FindField: a column's bare name, or else FieldText.
std::string FieldLabel(const arrow::Schema& schema, const FieldRef& field);

/// Splits a list such as `a, b['x,y']` at the commas outside quotes and parentheses, and trims each
/// item.
std::vector<std::string> SplitFieldList(std::string_view list);

}  // namespace hayfork
