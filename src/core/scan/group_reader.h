#pragma once

#include <memory>
#include <span>
#include <vector>

#include <arrow/result.h>

#include "core/predicate/row_matcher.h"
#include "core/scan/data_file.h"

namespace hayfork {

/// One row group that is being read. Several GroupReaders may use it, one after another.
struct OpenGroup {
  std::unique_ptr<DataFile> file;
  /// The table's columns.
  const arrow::FieldVector& fields;
  /// The position of the row group's first row in its file.
  RowId first_row = 0;
  /// May be null if no column will be read from the file.
  std::shared_ptr<const MappedRowGroup> mapped;
  ReadOptions options;
  const ReadContext& context;
  /// The first read that needs the file opens it.
  std::shared_ptr<InputFile> input;

  /// Returns the decompressed size of a column in this row group.
  int64_t BytesOf(int column) const;
  /// As DataFile::WithoutDeleted, for rows that count from the row group's first.
  arrow::Result<RowSet> WithoutDeleted(const RowSet& rows) const;
};

/// Some rows of a row group, counted from its first row, and their values.
struct GroupBatch {
  RowSet rows;
  std::shared_ptr<arrow::RecordBatch> values;
};

/// Streams some columns of some rows of one row group, in the table's types. One thread at a time
/// may use it.
class GroupReader {
 public:
  /// `rows` counts from the row group's first row. A value that its column cannot hold is an error,
  /// unless `filter` rejects its row, which is then left out. `group`, `columns` and `filter` must
  /// outlive the reader.
  GroupReader(OpenGroup& group, RowSet rows, std::span<const int> columns,
              const RowMatcher* filter = nullptr);

  bool done() const { return rows_.left() == 0; }
  /// Returns the next batch, which may have no rows. Do not call it once the reader is done.
  arrow::Result<GroupBatch> Next();

 private:
  arrow::Result<RowGroupReader::Batch> Decode();
  /// Converts `arrays`, which hold `rows` of each column, to the table's types.
  arrow::Result<GroupBatch> Convert(RowSet rows, const arrow::ArrayVector& arrays) const;
  /// Returns the positions in such `arrays` of the rows that the filter may keep.
  std::vector<int32_t> RowsThatMayMatch(const arrow::ArrayVector& arrays) const;

  OpenGroup& group_;
  RowTaker rows_;
  std::span<const int> columns_;
  const RowMatcher* filter_;
  /// The positions in the file of those columns that it has.
  std::vector<int> places_;
  std::unique_ptr<RowGroupReader> stream_;
};

}  // namespace hayfork
