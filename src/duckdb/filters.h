#pragma once

#include <arrow/type_fwd.h>

#include "duckdb/comparisons.h"
#include "duckdb/errors.h"

namespace hayfork {

/// The table that a condition is about. A column's number in the condition is its number in
/// `schema`, and nothing is known of a column with a higher number.
struct FilterTarget {
  duck::Factory& factory;
  const arrow::Schema& schema;
  /// Whether the result is for a PartitionMatcher, which also understands casts of text.
  bool for_listing = false;
};

/// Returns a condition as a Predicate. What it does not recognise becomes Predicate::Unknown.
Predicate TranslateFilter(const duck::Expression& condition, const FilterTarget& target);

/// Returns the field that `expression` reads, if an index on it can judge a comparison with that.
std::optional<Operand> FindOperand(const duck::Expression& expression, const arrow::Schema& schema);

/// Returns the field that `expression` is, the elements of the list that it is, or the address that
/// it tests.
std::optional<FieldRef> FindTestedField(const duck::Expression& expression,
                                        const arrow::Schema& schema);

}  // namespace hayfork
