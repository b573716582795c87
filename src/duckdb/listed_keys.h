// Turns many values at once into the keys of a predicate, for a join or a long IN list.

#pragma once

#include <span>

#include <arrow/type_fwd.h>

#include "duckdb/comparisons.h"

namespace hayfork {

/// A field that must equal the values in one column of a list of rows.
struct ListedField {
  Operand operand;
  size_t column = 0;
  /// Whether NULL matches NULL, as in IS NOT DISTINCT FROM.
  bool matches_null = false;
};

/// Whether `operand` equals a value of type `given` only if its field has that very value.
bool TakesListedKeys(const Operand& operand, const KeyType& given, bool matches_null);

/// Returns a predicate that is true of a row whose `fields` all equal those of one listed row.
/// TakesListedKeys must hold for each field.
Predicate IsAmongKeys(std::span<const ListedField> fields, const arrow::RecordBatchVector& rows);

}  // namespace hayfork
