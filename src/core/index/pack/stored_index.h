#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "core/index/index.h"

namespace hayfork {

/// Half of the 20,000 rows at which Arrow's writer ends a page.
inline constexpr int64_t kDefaultFragmentRows = 10'000;

/// An index as its folder records it.
struct StoredIndex {
  /// 32 hex digits, never used again, whatever happens to the name. AddIndexes assigns it.
  std::string id;
  std::string name;
  std::string kind;
  /// The top-level column of each field.
  std::vector<std::string> columns;
  IndexParameters parameters;
  int64_t fragment_rows = kDefaultFragmentRows;
  /// One for each of `columns`, or none when no field is nested.
  std::vector<FieldPath> paths;

  /// The record of an index of a table with `schema`, as yet without an id.
  static StoredIndex Of(const IndexDefinition& index, const arrow::Schema& schema,
                        int64_t fragment_rows);
  /// The index as it applies to a table with `schema`.
  arrow::Result<IndexDefinition> Define(const arrow::Schema& schema) const;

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

/// The inverse of FragmentRows: the fragment that holds `row`.
constexpr int64_t FragmentOf(int64_t rows, int64_t fragment_rows, RowId row) {
  const int64_t count = CountFragments(rows, fragment_rows);
  const int64_t size = rows / count;
  const int64_t longer = rows % count;
  return row < longer * (size + 1) ? row / (size + 1) : (row - longer) / size;
}

}  // namespace hayfork
