// A column, or a place inside one, and how it is written.

#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace hayfork {

/// One step into a nested value. Packs store the numbers of the kinds.
struct FieldStep {
  enum Kind : uint8_t {
    kMember = 0,    ///< `.name`, of a struct
    kEntry = 1,     ///< `['key']` or `[7]`, of a map
    kElements = 2,  ///< `[]`, of a list; only ever the last step
  };

  Kind kind = kMember;
  /// The member's name as the schema spells it, or the key: its text, or its decimal digits.
  std::string name;

  bool operator==(const FieldStep&) const = default;
};

using FieldPath = std::vector<FieldStep>;

/// The values that a condition tests and that an index covers. Conditions and indexes meet by
/// comparing these, and by nothing else.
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

/// Checks `path` against the type of the column, and gives its names the schema's spelling.
arrow::Result<FieldRef> ResolveField(const arrow::Schema& schema, int column, FieldPath path);

/// The type of a field that fits `schema`.
std::shared_ptr<arrow::DataType> FieldType(const arrow::Schema& schema, const FieldRef& field);

/// Such as `level`, `"a.b"`, `resource.service`, `attrs['user.id']` or `tags[]`. Names are quoted
/// unless they are plain words for which `is_reserved`, if given, is false.
std::string FieldText(const arrow::Schema& schema, const FieldRef& field,
                      bool (*is_reserved)(std::string_view) = nullptr);

/// The inverse of FieldText. Names match in any ASCII case.
arrow::Result<FieldRef> ParseField(const arrow::Schema& schema, std::string_view text);

/// For what a person wrote outside SQL: the column of just that name if there is one, and
/// otherwise as ParseField.
arrow::Result<FieldRef> FindField(const arrow::Schema& schema, std::string_view written);

/// For messages, and for FindField: a column's bare name, or else FieldText.
std::string FieldLabel(const arrow::Schema& schema, const FieldRef& field);

/// Cuts `a, b['x,y']` at the commas outside quotes, and trims each part.
std::vector<std::string> SplitFieldList(std::string_view list);

}  // namespace hayfork
