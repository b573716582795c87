// Makes the keys of a lookup's operands, and tests and sorts rows with them.

#pragma once

#include <span>
#include <vector>

#include <arrow/status.h>

#include "sql/lane/lookup_plan.h"
#include "sql/lane/lookup_text.h"

namespace hayfork {

/// A joined row is a RowRef for each of the plan's tables, and a list holds such rows end to end.
/// An object that is reused allocates almost nothing.
class RowTests {
 public:
  /// Returns false unless DuckDB is sure to compare each field with exactly its operands' keys.
  bool MakeKeys(const LookupPlan& plan, const LookupText& text, std::span<const Value> parameters);
  /// Returns a slot's keys, in ascending order.
  std::span<const Key> keys(int slot) const { return keys_[slot]; }

  /// `row` points to a joined row.
  bool Passes(const LookupTest& test, const RowRef* row);
  bool PassesAll(std::span<const LookupTest> tests, const RowRef* row);
  /// Returns the first error since MakeKeys in computing a nested field.
  const arrow::Status& status() const { return status_; }

  /// Returns a predicate on one table that is true at least where its tests are.
  Predicate PredicateOf(std::span<const LookupTest> tests) const;

 private:
  bool Holds(const LookupTest& test, const ColumnView& column, int64_t offset) const;
  bool HoldsInside(const LookupTest& test, RowRef row);
  /// Compares a row with the operands of a kRow.
  int CompareWithRow(const LookupTest& test, const RowRef* row) const;
  Predicate PredicateOf(const LookupTest& test) const;

  std::vector<std::vector<Key>> keys_;
  arrow::Status status_;
};

/// Compares the values of two rows in a column. NULL is the greatest.
int CompareInColumn(RowRef a, RowRef b, int column);

/// Sorts joined rows of one width, and keeps its buffers from one call to the next.
class RowSorter {
 public:
  /// Keeps one of each set of rows that are equal in `columns`, and sorts the rows by them.
  void DropDuplicates(std::span<const LookupSortKey> columns, size_t width,
                      std::vector<RowRef>* rows);
  /// It may drop all but the first `most` rows. Equal rows keep their order.
  void Sort(std::span<const LookupSortKey> order, size_t width, size_t most,
            std::vector<RowRef>* rows);

 private:
  std::vector<uint32_t> positions_;
  std::vector<RowRef> unsorted_;
};

}  // namespace hayfork
