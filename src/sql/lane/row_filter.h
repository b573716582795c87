// Makes the keys of a lookup's operands, and tests rows with them.

#pragma once

#include <span>
#include <vector>

#include <arrow/status.h>

#include "sql/lane/lookup_plan.h"
#include "sql/lane/lookup_text.h"

namespace hayfork {

/// A joined row is a RowRef for each of the plan's tables, and a list holds such rows end to end.
/// An object that is reused allocates almost nothing.
class RowFilter {
 public:
  /// Returns false unless DuckDB is sure to compare each field with exactly its operands' keys.
  bool MakeKeys(const LookupPlan& plan, const LookupText& text, std::span<const Value> parameters);
  /// Returns a slot's keys, in ascending order.
  std::span<const Key> keys(int slot) const { return keys_[slot]; }

  /// `row` points to a joined row.
  bool Passes(const LookupCondition& test, const RowRef* row);
  bool PassesAll(std::span<const LookupCondition> tests, const RowRef* row);
  /// Returns the first error since MakeKeys in computing a nested field.
  const arrow::Status& status() const { return status_; }

  /// Returns a predicate on one table that is true at least where its tests are.
  Predicate PredicateOf(std::span<const LookupCondition> tests) const;

 private:
  bool Holds(const LookupCondition& test, const ColumnView& column, int64_t offset) const;
  bool HoldsInside(const LookupCondition& test, RowRef row);
  /// Compares a row with the operands of a kRow.
  int CompareWithRow(const LookupCondition& test, const RowRef* row) const;
  Predicate PredicateOf(const LookupCondition& test) const;

  std::vector<std::vector<Key>> keys_;
  arrow::Status status_;
};

}  // namespace hayfork
