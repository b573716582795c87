#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/index/index.h"

namespace hayfork {

/// The default is half of the 20,000 rows at which Arrow's writer ends a page.
inline constexpr int64_t kDefaultFragmentRows = 10'000;

/// Identifies an indexed field whatever it is named: the id of its column, and then the ids of the
/// struct members on its path, if the table gives members ids.
using FieldIds = std::vector<int>;

/// The definition of an index, as its folder stores it.
struct StoredIndex {
  /// The id has 32 hex digits, and is never used again even if the name is. AddIndexes assigns it.
  std::string id;
  std::string name;
  std::string kind;
  /// The name of each field's top-level column.
  std::vector<std::string> columns;
  IndexParameters parameters;
  int64_t fragment_rows = kDefaultFragmentRows;
  /// The path inside each of `columns`. It is empty when no field is nested.
  std::vector<FieldPath> paths;
  /// One entry for each of `columns`, or none if the table's columns have no ids. With ids, the
  /// names in `columns` are only those that the columns had when the index was added.
  std::vector<FieldIds> field_ids;

  /// Makes the record of an index, as yet without an id. `column_ids` has the field id of each
  /// column of `schema`, or is empty for a table whose columns go by name.
  static StoredIndex Of(const IndexDefinition& index, const arrow::Schema& schema,
                        int64_t fragment_rows, std::span<const int> column_ids = {});
  /// Finds the index's columns in a table, and checks the index against them. It fails if only one
  /// of the index and the table has ids, since a name then proves nothing.
  arrow::Result<IndexDefinition> Define(const arrow::Schema& schema,
                                        std::span<const int> column_ids = {}) const;

  bool operator==(const StoredIndex&) const = default;
};

/// Returns how many fragments a row group of `rows` rows has.
constexpr int64_t CountFragments(int64_t rows, int64_t fragment_rows) {
  return rows == 0 ? 0 : (rows - 1) / fragment_rows + 1;
}

/// Returns the rows of one fragment, counted from the row group's start. The fragments' sizes
/// differ by at most one row, and the longer ones come first.
constexpr RowRange FragmentRows(int64_t rows, int64_t fragment_rows, int64_t fragment) {
  const int64_t count = CountFragments(rows, fragment_rows);
  const auto begin = [&](int64_t i) { return i * (rows / count) + std::min(i, rows % count); };
  return {begin(fragment), begin(fragment + 1)};
}

/// Returns the fragment that holds `row`. This is the inverse of FragmentRows.
constexpr int64_t FragmentOf(int64_t rows, int64_t fragment_rows, RowId row) {
  const int64_t count = CountFragments(rows, fragment_rows);
  const int64_t size = rows / count;
  const int64_t longer = rows % count;
  return row < longer * (size + 1) ? row / (size + 1) : (row - longer) / size;
}

}  // namespace hayfork
