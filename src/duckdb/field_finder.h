#pragma once

#include <optional>

#include "duckdb/comparisons.h"

namespace hayfork {

/// Recognises a table's fields in the filters on its scan. What it is given must outlive it.
class FieldFinder {
 public:
  FieldFinder(duck::TableFunction::FilterPushdownInput& input, const arrow::Schema& schema)
      : input_(input), schema_(schema) {}

  /// A column, a struct's member or a map's entry, if its type has keys.
  std::optional<Operand> ValueOf(const duck::Expression& expression) const;
  /// Likewise the elements of such a list, perhaps under one cast.
  std::optional<Operand> ElementsOf(const duck::Expression& list) const;

 private:
  std::optional<FieldRef> Find(const duck::Expression& expression) const;
  std::optional<FieldRef> Inside(FieldRef parent, FieldStep step) const;
  std::optional<Operand> WithKeys(const std::optional<FieldRef>& field) const;

  duck::TableFunction::FilterPushdownInput& input_;
  const arrow::Schema& schema_;
};

}  // namespace hayfork
