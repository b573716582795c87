// Lets a scan for an ORDER BY with a LIMIT read the most promising rows first, and stop early.

#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include <arrow/result.h>

#include "core/index/index.h"

namespace hayfork {

/// The first key of an ORDER BY.
struct SortOrder {
  FieldRef field;
  bool descending = false;
  bool nulls_first = false;
  /// Whether further keys decide between rows that are equal in this one.
  bool breaks_ties = false;
};

/// The position of a row in a SortOrder.
struct Rank {
  enum Tier : uint8_t { kFirst, kValue, kLast };

  /// NULL is kFirst or kLast, as the order says. A value that is not known is kFirst.
  Tier tier = kFirst;
  /// Is set only in the tier kValue.
  Key key;
};

/// Tells a scan that the query needs only its first rows, and tracks the best rows so far.
///
/// The scan cannot tell which of its rows pass the query's filter, so the query reports them
/// through Observe. It need not report them all: with fewer, the scan merely stops later. Any
/// thread may use this object.
class FirstRows {
 public:
  /// `count` includes the OFFSET, and must be above 0. Without `order`, the first rows are those in
  /// the table's own order.
  FirstRows(int64_t count, std::optional<SortOrder> order)
      : count_(count), order_(std::move(order)) {}

  int64_t count() const { return count_; }
  const std::optional<SortOrder>& order() const { return order_; }

  bool Precedes(const Rank& a, const Rank& b) const;

  // These two need an order.
  Rank RankOfNull() const { return {order_->nulls_first ? Rank::kFirst : Rank::kLast}; }
  /// Returns a rank that no row within `bounds` precedes.
  Rank BestWithin(const Bounds& bounds) const;

  /// Reports the ranks of rows that would be in the result if it had no LIMIT. No row may be
  /// reported twice.
  void Observe(std::vector<Rank> ranks);

  /// Whether a row of this rank can still change the result. If not, no later rank can.
  bool Wants(const Rank& rank);

 private:
  void Trim();

  const int64_t count_;
  const std::optional<SortOrder> order_;
  std::mutex mutex_;  // guards the rest
  /// Includes the best `count_` ranks so far, in no order.
  std::vector<Rank> observed_;
  /// The worst of the best `count_` ranks, as of the last Trim.
  std::optional<Rank> cutoff_;
  bool trimmed_ = true;
};

/// Hands out the selected rows a few fragments at a time, for an ORDER BY with a LIMIT. It starts
/// with the fragments whose bounds rank best, and stops when none of the rest can change the
/// result. One thread at a time may use it.
class BestFirst {
 public:
  /// `index` supplies the bounds of the sort key. If it is null, the rows come in the table's
  /// order. `wanted` must outlive the returned object.
  static arrow::Result<BestFirst> Make(RowSet rows, FirstRows& wanted, const Index* index,
                                       int64_t fragment_rows, const ReadContext* context);

  /// Returns the next rows, or none at the end. The steps start small and grow, so that a long
  /// search needs few of them.
  RowSet Next();

 private:
  struct Run {
    Rank best;
    RowRange rows;
  };

  /// Appends the selected rows of the next fragment.
  int64_t TakeFragment(std::vector<RowRange>* taken);

  RowSet rows_;
  FirstRows* wanted_ = nullptr;
  int64_t fragment_rows_ = 0;
  /// Sorted by rank, the best first. Each starts with a selected row.
  std::vector<Run> runs_;
  size_t next_ = 0;
  int64_t fragments_taken_ = 0;
  int64_t rows_taken_ = 0;
};

}  // namespace hayfork
