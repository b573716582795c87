// The options of read_parquet. Each is honoured or refused, and none brings in another reader.

#pragma once

#include <string>

#include <arrow/result.h>

#include "core/snapshot/folder/file_source.h"
#include "sql/rewrite/reader_call.h"

namespace hayfork {

/// The changes that read_parquet's options make to the columns after the files have been read.
struct ParquetCasts {
  bool binary_as_string = false;
  /// The types of partition columns, by their names.
  ReaderArgument hive_types;
  /// A new name for the column `filename`, or empty.
  std::string filename_column;

  bool empty() const {
    return !binary_as_string && hive_types.keys.empty() && filename_column.empty();
  }

  /// Returns a subquery that makes these changes to `table`, whose columns are `schema`.
  std::string Over(const std::string& table, const arrow::Schema& schema) const;
};

/// Applies the call's options to `source`, and returns those that change columns instead.
arrow::Result<ParquetCasts> ApplyParquetOptions(const ReaderCall& call, FileSource& source);

}  // namespace hayfork
