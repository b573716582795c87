// Lets a scan for an ORDER BY with a LIMIT read the most promising rows first, and stop early.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/type_fwd.h>

#include "core/predicate/field.h"

namespace hayfork {

/// One key of an ORDER BY.
struct SortKey {
  FieldRef field;
  bool descending = false;
  bool nulls_first = false;
};

/// A row's place in an ORDER BY, as bytes that sort in that order. A rank of only the leading keys
/// precedes every row that has those keys, so the empty rank stands for a row that is not known.
using Rank = std::string;

/// Extends a rank by the value of its next key, which is given as a tuple's part (index/tuple.h).
void ExtendRank(const SortKey& key, std::string_view part, Rank* rank);
/// Returns the rank of a value of the first key. An absent value is NULL.
Rank RankOf(const SortKey& key, std::optional<std::string_view> value);

/// Tells which rows could change a query's result, as of some moment.
struct Cutoff {
  /// The worst of the best rows, once there are enough of them.
  std::optional<Rank> worst;
  bool breaks_ties = false;

  /// Whether a row of this rank can change the result. If not, no later rank can.
  bool Wants(const Rank& rank) const {
    return !worst || (breaks_ties ? rank <= *worst : rank < *worst);
  }
};

/// Tells a scan that the query needs only its first rows, and tracks the best rows so far.
///
/// The scan cannot tell which of its rows pass the query's filter, so the query reports them
/// through Observe. It need not report them all: with fewer, the scan merely stops later. Any
/// thread may use this object.
class FirstRows {
 public:
  /// `count` includes the OFFSET, and must be above 0. `order` has the leading keys of the ORDER BY
  /// that are fields of the table, other than a list's elements. If it is empty, the first rows are
  /// those in the table's own order. `breaks_ties` says that the ORDER BY has further keys.
  FirstRows(int64_t count, std::vector<SortKey> order, bool breaks_ties);

  /// Returns the object for another scan that feeds the same LIMIT, as under a UNION ALL. The two
  /// share their best rows. `fields` has that scan's field for each key, and each must have the
  /// same keys as this one's (KeyType::SameKeys).
  std::shared_ptr<FirstRows> WithFields(std::span<const FieldRef> fields) const;

  int64_t count() const { return count_; }
  const std::vector<SortKey>& order() const { return order_; }

  /// Reports rows that would be in the result if it had no LIMIT. `keys` has a column for each key
  /// of order(), in the field's stored type. No row may be reported twice.
  void Observe(const arrow::RecordBatch& keys);

  Cutoff cutoff() const;
  /// Returns how many rows the result would still lack, if all rows to come had `rank` or a later
  /// one. It is 0 exactly if the cutoff does not want that rank.
  int64_t CountMissing(const Rank& rank) const;

 private:
  class Best;

  int64_t count_;
  std::vector<SortKey> order_;
  bool breaks_ties_;
  std::shared_ptr<Best> best_;
};

}  // namespace hayfork
