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

/// A place in a SortOrder.
struct Rank {
  enum Tier : uint8_t { kFirst, kValue, kLast };

  /// NULL is first or last. So is what might be anywhere: first.
  Tier tier = kFirst;
  /// Only for a kValue.
  Key key;
};

/// A query's wish for only the first rows of a scan, and the best rows that it has met so far.
///
/// The scan cannot tell which of its rows pass the query's filter, so the query tells it. Any of
/// its rows will do: with fewer of them, the scan only stops later. Any thread may use it.
class FirstRows {
 public:
  /// `count` includes the OFFSET, and is above 0. Without `order`, the table's own order counts.
  FirstRows(int64_t count, std::optional<SortOrder> order)
      : count_(count), order_(std::move(order)) {}

  int64_t count() const { return count_; }
  const std::optional<SortOrder>& order() const { return order_; }

  bool Precedes(const Rank& a, const Rank& b) const;

  // These two need an order.
  Rank RankOfNull() const { return {order_->nulls_first ? Rank::kFirst : Rank::kLast}; }
  /// No row within `bounds` precedes it.
  Rank BestWithin(const Bounds& bounds) const;

  /// Of rows that are in the query's result but for its LIMIT, each at most once.
  void Meet(std::vector<Rank> ranks);

  /// False once a row of this rank, or a later one, can no longer change the result.
  bool Wants(const Rank& rank);

 private:
  void Trim();

  const int64_t count_;
  const std::optional<SortOrder> order_;
  std::mutex mutex_;  // guards the rest
  /// Has the best `count_` so far, in no order.
  std::vector<Rank> met_;
  /// The last of those, as of some moment.
  std::optional<Rank> cutoff_;
  bool trimmed_ = true;
};

}  // namespace hayfork
