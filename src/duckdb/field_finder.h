#pragma once

#include <optional>

#include "duckdb/comparisons.h"

namespace hayfork {

/// The name of a function that stands, in a condition, for one element of the list that it is
/// given. The optimizer pass writes it for a column that `unnest` makes.
inline constexpr std::string_view kElementMarker = "hayfork element";

/// Recognises a table's fields in expressions whose columns are numbered as in `schema`, which must
/// outlive it.
class FieldFinder {
 public:
  explicit FieldFinder(const arrow::Schema& schema) : schema_(schema) {}

  /// Returns the column, struct member or map entry that `expression` reads, or the FieldFunction
  /// of one that it computes, if its type has keys.
  std::optional<Operand> ValueOf(const duck::Expression& expression) const;
  /// Does as ValueOf, but also recognises kElementMarker.
  std::optional<Operand> ValueOrElementOf(const duck::Expression& expression) const;
  /// Returns the elements of such a field if it is a list, which may be under one cast.
  std::optional<Operand> ElementsOf(const duck::Expression& list) const;

  /// Returns `function` of a field, if that is plain text and not itself computed.
  std::optional<Operand> Computed(const std::optional<Operand>& argument,
                                  FieldStep::Kind function) const;

 private:
  std::optional<FieldRef> Find(const duck::Expression& expression) const;
  std::optional<FieldRef> Inside(FieldRef parent, FieldStep step) const;
  std::optional<Operand> WithKeys(const std::optional<FieldRef>& field) const;

  const arrow::Schema& schema_;
};

}  // namespace hayfork
