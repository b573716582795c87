// Decides which indexes would help a scan. EXPLAIN, the error of max_scan_bytes and `advise` all
// ask here.

#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/index_needs.h"
#include "sql/table_sample.h"

namespace hayfork {

struct ChosenIndex {
  const IndexKind* kind = nullptr;
  std::vector<FieldRef> fields;
  /// Whether the table has this index already.
  bool exists = false;
  /// Whether it is chosen to give the first rows in an order, and not only to filter.
  bool gives_order = false;
};

/// The indexes with which a scan reads the fewest rows. An OR needs one for each side.
struct IndexChoice {
  /// Empty if no index would help.
  std::vector<ChosenIndex> indexes;
  /// About what share of the table's rows the scan would then read.
  double share = 1;
};

/// Chooses among the indexes that a table has and those that it could have. `sample` must have read
/// all of `needs.Fields()`. If it is null, the choice takes every condition to match few rows, and
/// only times to be clustered.
IndexChoice ChooseIndexes(const Table& table, const IndexNeeds& needs, const TableSample* sample);

/// Whether the field's values come from the paths of files, and so prune without an index.
bool IsPartition(const Table& table, const FieldRef& field);

/// Returns the statement that adds the chosen indexes that are missing, or "" if none is. `target`
/// names the table in SQL (SourceResolver::NameInSql).
std::string StatementToAdd(const Table& table, std::string_view target, const IndexChoice& choice);

/// Returns the statement that indexes the files that an index on one of `fields` does not cover
/// yet, or "" if there are no such files.
std::string StatementToUpdate(const Table& table, std::string_view target,
                              std::span<const FieldRef> fields);

}  // namespace hayfork
