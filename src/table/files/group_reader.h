#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <arrow/result.h>

#include "parquet/read_rows.h"
#include "table/files/file_layout.h"
#include "table/row_groups.h"

namespace hayfork {

/// One row group of a table of files, as the table's columns. What it is given must outlive it.
struct OpenGroup {
  const FileLayout& layout;
  const FileColumns& columns;
  const FileLayout::Group& group;
  std::shared_ptr<const FileLayout::Mapped> mapped;
  ReadOptions options;
  const ReadContext& context;
  /// Opened by the first read that needs it.
  std::shared_ptr<InputFile> file;

  const FileSchema& schema() const {
    return *layout.schemas()[layout.schema_of(group.file)].schema;
  }
  /// The column's place in the file, or FileColumns::kAbsent if its values do not come from there.
  int PlaceOf(int column) const;
  /// What the column takes in the file, decompressed.
  int64_t BytesOf(int column) const;
};

/// Streams some columns of some rows of one row group. For one thread at a time.
class GroupReader {
 public:
  /// `rows` counts from the row group's first row, as do a batch's. A value that its column's type
  /// cannot hold is an error, unless `filter` rejects its row, which is then left out.
  GroupReader(OpenGroup& group, RowSet rows, std::span<const int> columns,
              const RowMatcher* filter = nullptr);

  bool done() const { return rows_.left() == 0; }
  /// Do not call it once the reader is done. The batch may have no rows.
  arrow::Result<GroupBatch> Next();

 private:
  arrow::Result<RowGroupReader::Batch> Decode();
  arrow::Result<std::shared_ptr<arrow::Array>> Repeat(int column, int64_t count) const;
  /// The positions in their file of `rows`, which count from the row group's first row.
  arrow::Result<std::shared_ptr<arrow::Array>> NumberRows(const RowSet& rows) const;
  /// Converts `arrays`, which hold `rows` of each column as the file has them, to the table's
  /// types.
  arrow::Result<GroupBatch> Convert(RowSet rows, const arrow::ArrayVector& arrays) const;
  /// The places in such `arrays` of the rows that the filter may keep.
  std::vector<int32_t> RowsThatMayMatch(const arrow::ArrayVector& arrays) const;
  /// As Convert, for those rows alone.
  arrow::Result<GroupBatch> ConvertMatching(const RowSet& rows, arrow::ArrayVector arrays) const;

  OpenGroup& group_;
  RowTaker rows_;
  std::span<const int> columns_;
  const RowMatcher* filter_;
  /// Of those columns that come from the file.
  std::vector<int> places_;
  std::unique_ptr<RowGroupReader> stream_;
};

}  // namespace hayfork
