// Reads chosen rows and columns of one row group.
//
// `rows` counts from the row group's first row, and `columns` are places in the file's
// arrow_schema(). Errors name the file and the column; text that is not UTF-8 is one. Where the map
// has pages, bytes that differ from those it was made from give a status that IsChangedFile
// accepts.

#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/index/row_set.h"
#include "core/parquet/file_schema.h"
#include "core/parquet/row_group_map.h"
#include "core/storage/read_context.h"

namespace hayfork {

struct ReadOptions {
  /// A request costs far more than its bytes, so fetch all that may be needed in one round trip.
  bool remote = false;
  /// Decode columns side by side where that pays. Turn it off when the cores are already busy.
  bool parallel = true;
  /// For RowGroupReader: a top-level text column comes as dictionary<int32, utf8> in each batch
  /// that lies wholly in dictionary-encoded pages with at most 2,048 entries. So its type may
  /// change from batch to batch. Batches of one reader share one dictionary array.
  bool dictionaries = false;
  /// For RowGroupReader: the most rows in a batch. Wide rows come in smaller batches.
  int64_t batch_rows = 32768;
  /// Fail on a value that its SQL type does not have, such as a TIME outside the day. Only the
  /// files that Hayfork wrote itself can do without.
  bool check_values = true;
};

/// One array for each column, with exactly `rows`. Meant for up to some thousands of rows: what it
/// decompresses stays in the context's cache. If a column's values pass 2 GiB it fails with
/// CapacityError, and RowGroupReader must read them.
arrow::Result<arrow::ArrayVector> ReadRows(InputFile& file, const FileSchema& schema,
                                           const RowGroupMap& row_group, const RowSet& rows,
                                           std::span<const int> columns, const ReadOptions& options,
                                           const ReadContext& context);

/// What a column takes in the row group, decompressed. 0 if the map is damaged.
int64_t ColumnBytes(const FileSchema& schema, const RowGroupMap& row_group, int column);

/// Streams any number of rows, past the cache. It holds a page and a dictionary for each column,
/// and from remote storage a window of the file. One thread at a time may use it.
class RowGroupReader {
 public:
  struct Batch {
    /// 0 after the last row.
    int64_t rows = 0;
    arrow::ArrayVector columns;
  };

  /// Reads nothing yet. `file`, `schema` and `context` must outlive the reader.
  RowGroupReader(InputFile& file, const FileSchema& schema, const RowGroupMap& row_group,
                 const RowSet& rows, std::span<const int> columns, const ReadOptions& options,
                 const ReadContext& context);
  ~RowGroupReader();

  /// The next rows, in order. The arrays may outlive the reader. Do not call it after an error.
  arrow::Result<Batch> Next();

 private:
  class Stream;
  std::unique_ptr<Stream> stream_;
};

}  // namespace hayfork
