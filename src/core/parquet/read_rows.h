// Reads chosen rows and columns of one row group.
//
// `rows` counts from the row group's first row, and `columns` are positions in the file's
// arrow_schema(). Errors name the file and the column. Text that is not UTF-8 is an error. If the
// map has pages and the file's bytes differ from those that were mapped, the error IsChangedFile.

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
  /// Lets RowGroupReader return a top-level text column as dictionary<int32, utf8>, in each batch
  /// that lies wholly in dictionary-encoded pages with at most 2,048 entries. Its other batches are
  /// utf8, even if the file asks for views or 64-bit offsets. The column's type may then change
  /// from batch to batch. The batches of one reader share one dictionary array.
  bool dictionaries = false;
  /// Lets RowGroupReader return a top-level decimal that the file holds as integers as decimal32 or
  /// decimal64, if that is the narrowest type for its precision.
  bool short_decimals = false;
  /// Returns a top-level text column as utf8, even if the file asks for views or 64-bit offsets.
  bool plain_text = false;
  /// The most rows in a batch of RowGroupReader. Wide rows come in smaller batches.
  int64_t batch_rows = 32768;
  /// Fail on a value that its SQL type does not have, such as a TIME outside the day. Turn this off
  /// only for files that Hayfork wrote itself.
  bool check_values = true;
};

/// Returns one array for each column, with exactly `rows`. Use it for up to a few thousand rows,
/// because what it reads stays in the context's cache. If a column's values exceed 2 GiB it
/// fails with CapacityError, and RowGroupReader must read them.
arrow::Result<arrow::ArrayVector> ReadRows(InputFile& file, const FileSchema& schema,
                                           const RowGroupMap& row_group, const RowSet& rows,
                                           std::span<const int> columns, const ReadOptions& options,
                                           const ReadContext& context);

/// Returns the decompressed size of a column in the row group, or 0 if the map is damaged.
int64_t ColumnBytes(const FileSchema& schema, const RowGroupMap& row_group, int column);

/// Streams any number of rows, without the cache. It holds a page and a dictionary for each column,
/// and a window of the file if that is remote. One thread at a time may use it.
class RowGroupReader {
 public:
  struct Batch {
    /// The number of rows, which is 0 once all have been read.
    int64_t rows = 0;
    arrow::ArrayVector columns;
  };

  /// The constructor reads nothing. `file`, `schema` and `context` must outlive the reader.
  RowGroupReader(InputFile& file, const FileSchema& schema, const RowGroupMap& row_group,
                 const RowSet& rows, std::span<const int> columns, const ReadOptions& options,
                 const ReadContext& context);
  ~RowGroupReader();

  /// Returns the next rows, in order. The arrays may outlive the reader. Do not call it after an
  /// error.
  arrow::Result<Batch> Next();

 private:
  class Stream;
  std::unique_ptr<Stream> stream_;
};

}  // namespace hayfork
