// Finds the rows that an erasure's condition picks.

#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include <arrow/result.h>

#include "core/index/dead_rows.h"
#include "sql/engine.h"

namespace hayfork {

/// Fails unless `where` is one expression, so that it cannot reach outside the brackets that a
/// query puts around it, and unless it is free of chance and of the clock.
arrow::Status CheckEraseCondition(std::string_view where);

struct FoundRows {
  /// The listing that was searched. The numbers of rows hold only for these versions of the files.
  std::shared_ptr<const FolderTable> table;
  /// The rows to erase, by their file's position in the table's layout.
  std::map<size_t, DeadRows> by_file;
  int64_t rows_read = 0;
};

/// Searches a table for the rows to erase. Every search reads the table's present files, some of
/// which an earlier attempt may have rewritten. So a condition is refused if erasing some rows
/// could change its answer for the others.
class RowSearch {
 public:
  RowSearch(Engine& engine, FileSource source, const std::string& where);

  /// Finds the rows. If a file changes meanwhile, it fails with an error for which IsChangedFile
  /// holds.
  arrow::Result<FoundRows> Run(const ReadContext& context);

  /// Whether the condition holds for any row of `from`, a table in SQL. Call this after Run.
  arrow::Result<bool> MatchesIn(const std::string& from);

 private:
  bool Mentions(std::string_view column) const;
  /// Fails if the condition names a column, but not one whose name differs only in case.
  arrow::Status CheckTwins(const arrow::FieldVector& fields) const;
  /// Fails if a subquery has read a file that is to lose rows.
  arrow::Status CheckSubqueries(const FoundRows& found);
  arrow::Status Collect(FoundRows* found);

  Engine& engine_;
  FileSource source_;
  std::string where_;
  /// The name by which the condition may qualify the table's columns.
  std::string alias_;
  std::shared_ptr<Execution> execution_;
};

}  // namespace hayfork
