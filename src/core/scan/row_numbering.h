#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/index/row_set.h"

namespace hayfork {

/// The selected rows of one row group, counted from that row group's first row.
struct GroupRows {
  /// The row group's position in RowNumbering::groups.
  size_t group = 0;
  RowSet rows;
};

/// Numbers the rows of a list of Parquet files from 0, in the order of the list.
class RowNumbering {
 public:
  /// A row group that is not empty.
  struct Group {
    size_t file = 0;
    /// The row group's position in its file.
    size_t number = 0;
    RowRange rows;
  };

  /// Appends a file whose row groups have these sizes. Returns false if the numbers overflow.
  bool AddFile(std::span<const int64_t> group_rows);

  RowId row_count() const { return groups_.empty() ? 0 : groups_.back().rows.end; }
  /// The rows of each file.
  std::span<const RowRange> file_rows() const { return file_rows_; }
  std::span<const Group> groups() const { return groups_; }
  int64_t CountFragments(int64_t fragment_rows) const;

  /// Cuts a selection at the ends of row groups. All of `rows` must be below row_count.
  std::vector<GroupRows> ByGroup(const RowSet& rows) const;

 private:
  std::vector<RowRange> file_rows_;
  std::vector<Group> groups_;
};

}  // namespace hayfork
