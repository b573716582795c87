#pragma once

#include <memory>
#include <string>

#include <arrow/result.h>

#include "core/index/row_set.h"
#include "core/parquet/read_rows.h"
#include "core/storage/file_system.h"

namespace hayfork {

/// Where the column chunks of one row group lie, and their pages if those are known.
struct MappedRowGroup {
  std::shared_ptr<const FileSchema> schema;
  RowGroupMap map;
  /// The version of the file that the map describes, or "" if the storage has no versions.
  std::string version;
};

/// One Parquet file, as a part of its table. It tells the scanner what differs between kinds of
/// table: where each of the table's columns comes from, and which rows are deleted.
///
/// Columns are numbered as in the table, and rows from the first row of the file.
class DataFile {
 public:
  static constexpr int kAbsent = -1;

  virtual ~DataFile() = default;

  /// Opens the file. `version` comes from a MappedRowGroup.
  virtual arrow::Result<std::shared_ptr<InputFile>> Open(const std::string& version,
                                                         const ReadContext& context) const = 0;

  /// Returns `rows` without those that are deleted. A scan calls it only for files that survive
  /// pruning. Lookups by key ask the table's dead_rows() instead, so a table that overrides this
  /// must override that too, with the same rows.
  virtual arrow::Result<RowSet> WithoutDeleted(RowSet rows, const ReadContext& /*context*/) const {
    return rows;
  }

  /// Fails if no file of the table can supply the column, whatever its rows hold.
  virtual arrow::Status CheckReadable(int /*column*/) const { return arrow::Status::OK(); }
  /// Returns the position of the column in the file, or kAbsent if Fill supplies its values.
  virtual int PlaceOf(int column) const = 0;
  /// Returns the values of an absent column: a partition's value, a default or NULL.
  virtual arrow::Result<std::shared_ptr<arrow::Array>> Fill(int column,
                                                            const RowSet& rows) const = 0;
  /// Converts values that were read or filled to a type that StoresInPlace allows for the column.
  /// A value that the column cannot hold gives StatusCode::Invalid.
  virtual arrow::Result<std::shared_ptr<arrow::Array>> Convert(
      int column, const std::shared_ptr<arrow::Array>& values) const = 0;

  /// Is told when reading the file has failed. Returns the error that the user should see.
  virtual arrow::Status OnReadError(const arrow::Status& error) const = 0;
};

}  // namespace hayfork
