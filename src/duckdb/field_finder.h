#pragma once

#include <optional>

#include "duckdb/comparisons.h"

namespace hayfork {

/// Recognises a table's fields in the filters on its scan. Its arguments must outlive it.
class FieldFinder {
 public:
  FieldFinder(duck::TableFunction::FilterPushdownInput& input, const arrow::Schema& schema)
      : input_(input), schema_(schema) {}

  /// Returns the column, struct member or map entry that `expression` reads, if its type has keys.
  std::optional<Operand> ValueOf(const duck::Expression& expression) const;
  /// Returns the elements of such a field if it is a list, which may be under one cast.
  std::optional<Operand> ElementsOf(const duck::Expression& list) const;

 private:
  std::optional<FieldRef> Find(const duck::Expression& expression) const;
  std::optional<FieldRef> Inside(FieldRef parent, FieldStep step) const;
  std::optional<Operand> WithKeys(const std::optional<FieldRef>& field) const;

  duck::TableFunction::FilterPushdownInput& input_;
  const arrow::Schema& schema_;
};

}  // namespace hayfork
