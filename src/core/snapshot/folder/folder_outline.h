// A query must be bound to a table's columns before its filter is known. For a large partitioned
// table, an outline supplies the columns, so that the listing can wait for the filter.

#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include <arrow/result.h>

#include "core/snapshot/folder/folder_table.h"

namespace hayfork {

/// What a table of files is expected to look like. It may be out of date, so FolderSnapshot checks
/// it against the files that it lists.
struct FolderOutline {
  /// Describes a table that has been listed.
  static FolderOutline Of(const FileSource& source, const FolderTable& table);

  std::shared_ptr<const TableDefinition> definition;
  /// The partition columns in their places among the table's columns, and null for the others.
  arrow::FieldVector partitions;
  /// Whether the table has gained kFilenameColumn.
  bool adds_filename = false;
  /// About how many rows the whole table has.
  int64_t rows = 0;
  /// The version of the listing that it describes, or "" if it comes from the packs.
  std::string version;
};

/// Returns the outline of a table as its packs know it. `top` is a listing that has stopped at the
/// partitions. Returns null if the table is small, or if the packs cannot tell.
arrow::Result<std::shared_ptr<const FolderOutline>> RecallOutline(const FileSource& source,
                                                                  const FileSet& top,
                                                                  const IndexHome& home,
                                                                  const ReadContext& context);

}  // namespace hayfork
