// Reads a dataset's Parquet files as the table of files that `FROM 'path'` gives.

#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/snapshot/folder/file_store.h"
#include "pod/source.h"

namespace hayfork {

struct ParquetFiles {
  using Opener =
      std::function<arrow::Result<std::shared_ptr<const FolderTable>>(const FileSource&)>;

  /// Has `open` make the table, and again if the dataset adds metadata columns that the files lack.
  static arrow::Result<ParquetFiles> Open(const DatasetFiles& files, const Opener& open);

  /// Opens exactly the listed files, without their indexes. Reads only footers.
  static arrow::Result<ParquetFiles> OpenListed(FileStore& store, const DatasetFiles& files,
                                                const ReadContext& context);

  /// Returns the rows of the files at the ascending positions `chosen`, or all rows if it is empty.
  RowSet RowsOf(std::span<const size_t> chosen) const;

  /// Reads every column of `rows` on all cores, keeping their order. Afterwards the process holds
  /// little more memory than the values take. `progress` is called with the number of rows read so
  /// far, by one thread at a time.
  arrow::Result<arrow::RecordBatchVector> Load(const RowSet& rows,
                                               std::shared_ptr<const ReadContext> context,
                                               const std::function<void(int64_t)>& progress) const;

  FileSource source;
  std::shared_ptr<const FolderTable> table;
};

}  // namespace hayfork
