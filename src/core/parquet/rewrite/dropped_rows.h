#pragma once

#include <bitset>
#include <cstdint>
#include <map>

#include "core/index/row_set.h"

namespace hayfork {

/// The rows that a copy of a file leaves out, by their numbers in the file. It is a bitmap without
/// its empty stretches, so it takes under two bits a row even where every other row is dropped.
class DroppedRows {
 public:
  /// Rows may come in any order, and repeat.
  void Add(RowId row);
  void Add(const DroppedRows& other);

  int64_t count() const { return count_; }

  /// Returns the first range within `rows` in which no row is dropped. It is empty if all are
  /// dropped.
  RowRange FirstKept(RowRange rows) const;

 private:
  static constexpr int64_t kBlockRows = 512;

  /// The key is the number of a block's first row, divided by kBlockRows.
  std::map<int64_t, std::bitset<kBlockRows>> blocks_;
  int64_t count_ = 0;
};

}  // namespace hayfork
