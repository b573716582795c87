#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "index/index.h"

namespace hayfork {

/// Half of the 20,000 rows at which Arrow's writer ends a page.
inline constexpr int64_t kDefaultFragmentRows = 10'000;

/// An index as its folder records it.
struct StoredIndex {
  /// 32 hex digits, never used again, whatever happens to the name. AddIndexes assigns it.
  std::string id;
  std::string name;
  std::string kind;
  std::vector<std::string> columns;
  IndexParameters parameters;
  int64_t fragment_rows = kDefaultFragmentRows;

  bool operator==(const StoredIndex&) const = default;
};

/// How many fragments a row group of `rows` rows has.
constexpr int64_t CountFragments(int64_t rows, int64_t fragment_rows) {
  return rows == 0 ? 0 : (rows - 1) / fragment_rows + 1;
}

/// The rows of one of them, from the row group's start. They differ by at most one row, and the
/// longer ones come first.
constexpr RowRange FragmentRows(int64_t rows, int64_t fragment_rows, int64_t fragment) {
  const int64_t count = CountFragments(rows, fragment_rows);
  const auto begin = [&](int64_t i) { return i * (rows / count) + std::min(i, rows % count); };
  return {begin(fragment), begin(fragment + 1)};
}

}  // namespace hayfork
