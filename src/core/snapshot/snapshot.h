// A snapshot says which Parquet files make up a table at one moment. Each kind of table has a
// subclass: a folder (folder/), and the portions of a column table
// (stores/column/portion_snapshot.h).

#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include <arrow/result.h>

#include "core/scan/file_list.h"

namespace hayfork {

/// One version of a table of Parquet files. It never changes, and any thread may use it.
///
/// The columns are known at once, because a query must be bound before its filter is known. The
/// files are listed later, so that partitions which the filter rules out need never be listed.
class Snapshot {
 public:
  virtual ~Snapshot() = default;

  /// The table's columns and indexes. The field id of a column is in `origins`.
  virtual const std::shared_ptr<const TableDefinition>& definition() const = 0;
  /// Identifies the files and indexes from which the definition comes. Two snapshots of one table
  /// that have the same version are interchangeable, unless the version is empty.
  virtual std::string_view version() const { return {}; }
  /// About how many rows the table has, for planning a query.
  virtual int64_t estimated_rows() const = 0;
  /// Returns the files that may hold rows on which `predicate` is true, and perhaps others. They
  /// come with their indexes, ready for Prune.
  virtual arrow::Result<std::shared_ptr<const FileList>> Files(
      const Predicate& predicate, const ReadContext& context) const = 0;
};

/// A snapshot whose files are all known already.
class ListedSnapshot : public Snapshot, public FileList {
 public:
  const std::shared_ptr<const TableDefinition>& definition() const override = 0;
  int64_t estimated_rows() const final { return live_rows(); }
  arrow::Result<std::shared_ptr<const FileList>> Files(const Predicate&,
                                                       const ReadContext&) const final {
    // If this is a member of a table and has no owner, the result lives as long as that table.
    return std::shared_ptr<const FileList>(weak_from_this().lock(), this);
  }
};

}  // namespace hayfork
