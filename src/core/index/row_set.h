#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace hayfork {

/// A row's number in one version of a table: its position among all rows, deleted ones included.
using RowId = int64_t;

struct RowRange {
  RowId begin = 0;
  RowId end = 0;

  int64_t size() const { return end - begin; }
  bool operator==(const RowRange&) const = default;
};

/// A set of rows, held as ascending ranges that neither overlap nor touch.
class RowSet {
 public:
  RowSet() = default;
  explicit RowSet(RowRange range) { Add(range); }

  /// `rows` may come in any order, and repeat.
  static RowSet Of(std::vector<RowId> rows);
  /// `ranges` may come in any order, and overlap.
  static RowSet Union(std::vector<RowRange> ranges);

  /// Adds a range, which must not begin before the last one that was added.
  void Add(RowRange range);

  /// Calls Add for each range of `rows`, moved by `shift`.
  void AddShifted(const RowSet& rows, RowId shift);
  RowSet Shifted(RowId shift) const;
  /// Returns the rows at these positions in the set, which must ascend.
  RowSet At(std::span<const int32_t> positions) const;
  RowSet Intersect(const RowSet& other) const;

  std::span<const RowRange> ranges() const { return ranges_; }
  bool empty() const { return ranges_.empty(); }
  int64_t CountRows() const;

  bool operator==(const RowSet&) const = default;

 private:
  std::vector<RowRange> ranges_;
};

/// Hands out the rows of a set in order, a batch at a time.
class RowTaker {
 public:
  explicit RowTaker(RowSet rows) : rows_(std::move(rows)), left_(rows_.CountRows()) {}

  /// The whole set, including the rows that were taken.
  const RowSet& rows() const { return rows_; }
  int64_t left() const { return left_; }
  RowSet Take(int64_t count);

 private:
  RowSet rows_;
  int64_t left_;
  size_t next_range_ = 0;
  RowId next_row_ = 0;
};

}  // namespace hayfork
