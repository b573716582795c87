// Finds out what a user's queries ask of the table that is to be advised on.

#pragma once

#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/snapshot/folder/folder_table.h"
#include "sql/engine.h"
#include "sql/index_needs.h"

namespace hayfork {

/// One read of the advised table by a query.
struct QueryScan {
  /// The advised table, or some of its files. The fields of `needs` are numbered as in this.
  TablePtr table;
  IndexNeeds needs;
};

/// Plans a query, and returns its reads of `table`, which was opened from `files`.
///
/// A name in the query stands for the folder or Parquet file of that name beside the table. If
/// there is none, it stands for the table itself, which only one name may do.
arrow::Result<std::vector<QueryScan>> FindQueryScans(Engine& engine, const FileSource& files,
                                                     const FolderTable& table,
                                                     std::string_view sql);

}  // namespace hayfork
