// The options of read_parquet. Each is honoured or refused, and none brings in another reader.

#pragma once

#include <string>

#include <arrow/result.h>

#include "core/snapshot/folder/file_source.h"
#include "sql/rewrite/reader_call.h"

namespace hayfork {

/// What a call asks of its table's columns, once the files have been read.
struct ParquetCasts {
  bool binary_as_string = false;
  /// The types of partition columns, by their names.
  ReaderArgument hive_types;
  /// Another name for the column `filename`; or empty.
  std::string filename_column;

  bool empty() const {
    return !binary_as_string && hive_types.keys.empty() && filename_column.empty();
  }

  /// Something that can follow FROM, for the `table` of SQL whose columns `schema` has.
  std::string Over(const std::string& table, const arrow::Schema& schema) const;
};

/// Applies the call's options to `source`, and returns the rest of what they ask.
arrow::Result<ParquetCasts> ApplyParquetOptions(const ReaderCall& call, FileSource& source);

}  // namespace hayfork
