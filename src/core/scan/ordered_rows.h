// Walks the live rows of a numbered table in the order of an index.

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/index/tuple.h"
#include "core/table/numbered_rows.h"

namespace hayfork {

/// Chooses some rows of an index, and their direction. All keys are encoded as in predicate/key.h.
struct OrderedRange {
  /// One end of the range. It has keys for the fields after the `equal` ones, and compares as a
  /// row does: `(day, id) < (x, y)` is an upper end of two keys. Without keys it is no limit.
  struct End {
    std::span<const std::string_view> keys;
    bool inclusive = true;
  };
  enum Nulls : uint8_t { kLeftOut, kFirst, kLast };

  /// The keys that the index's leading fields must equal.
  std::span<const std::string_view> equal;
  End lower;
  End upper;
  bool descending = false;
  /// Where the rows go that are NULL in the first field after the `equal` ones. The ends do not
  /// apply to them. In any later field NULL counts as above every value, as ASC NULLS LAST and
  /// DESC NULLS FIRST have it. For DESC NULLS LAST, the rows so far are therefore right unless one
  /// of them has such a NULL.
  Nulls nulls = kLeftOut;
};

/// One walk. The table and the context must outlive it, and one thread at a time may use it. Rows
/// with equal keys come in no particular order.
class OrderedRows {
 public:
  /// Returns whether the index can be walked.
  static bool CanWalk(const IndexDefinition& index);

  /// Prepares a walk of one of the table's indexes, for which CanWalk must hold. It reads nothing
  /// yet. `context` is null for a table in memory.
  OrderedRows(const Table& table, const TableIndex& index, const OrderedRange& range,
              const ReadContext* context);
  /// Prepares a walk through `ranges`, one after another.
  OrderedRows(const Table& table, const TableIndex& index, std::vector<TupleRange> ranges,
              bool backwards, const ReadContext* context);

  /// Appends the next `count` live rows, or fewer at the end. Returns false, and leaves `rows`
  /// meaningless, if the index cannot give the order: it does not cover every row, or is damaged.
  arrow::Result<bool> Next(int64_t count, std::vector<RowId>* rows);

  // The remaining methods are for a caller that can deal with rows that are not covered.

  /// Moves to the next entry, or at first to the first. Its row may be deleted.
  arrow::Result<EntryCursor::State> Advance();
  RowId row() const { return current_->first_row + current_->row; }
  std::string_view tuple() const { return current_->tuple; }
  /// The rows that the walk passes over. They are known after the first Advance.
  const RowSet& uncovered() const { return walk_.uncovered; }

 private:
  /// Points `current_` at the cursor whose entry comes first.
  EntryCursor::State Choose();

  const Index* index_;
  const DeadRows* dead_;
  const ReadContext* context_;
  std::vector<TupleRange> ranges_;
  bool backwards_;
  size_t next_range_ = 0;
  IndexWalk walk_;
  EntryCursor* current_ = nullptr;
};

}  // namespace hayfork
