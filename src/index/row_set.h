#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace hayfork {

/// A row's number in one version of a table: its place among all rows, dead ones included.
using RowId = int64_t;

struct RowRange {
  RowId begin = 0;
  RowId end = 0;

  int64_t size() const { return end - begin; }
  bool operator==(const RowRange&) const = default;
};

/// A set of rows, as ascending ranges with gaps between them.
class RowSet {
 public:
  RowSet() = default;
  explicit RowSet(RowRange range) { Add(range); }

  /// `rows` may come in any order, and repeat.
  static RowSet Of(std::vector<RowId> rows);
  /// `ranges` may come in any order, and overlap.
  static RowSet Union(std::vector<RowRange> ranges);

  /// `range` must not begin before the last one added.
  void Add(RowRange range);

  RowSet Intersect(const RowSet& other) const;

  std::span<const RowRange> ranges() const { return ranges_; }
  bool empty() const { return ranges_.empty(); }
  int64_t CountRows() const;

  bool operator==(const RowSet&) const = default;

 private:
  std::vector<RowRange> ranges_;
};

}  // namespace hayfork
