#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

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
/// through Meet. It need not report them all: with fewer, the scan merely stops later. Any thread
/// may use this object.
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
  void Meet(std::vector<Rank> ranks);

  /// Whether a row of this rank can still change the result. If not, no later rank can.
  bool Wants(const Rank& rank);

 private:
  void Trim();

  const int64_t count_;
  const std::optional<SortOrder> order_;
  std::mutex mutex_;  // guards the rest
  /// Includes the best `count_` ranks so far, in no order.
  std::vector<Rank> met_;
  /// The worst of the best `count_` ranks, as of the last Trim.
  std::optional<Rank> cutoff_;
  bool trimmed_ = true;
};

}  // namespace hayfork
