// The one scanner of Parquet tables. It reads chosen rows and columns of any FileList.

#pragma once

#include <memory>
#include <span>
#include <vector>

#include <arrow/result.h>

#include "core/scan/data_file.h"
#include "core/scan/row_numbering.h"
#include "core/table/numbered_rows.h"

namespace hayfork {

/// A table that consists of Parquet files. A subclass describes the files, and this class reads
/// them.
class FileList : public Table, public NumberedRows {
 public:
  virtual const RowNumbering& numbering() const = 0;
  /// The file system that holds the files. It may be null if there are none.
  virtual FileSystem* storage() const = 0;
  /// Describes one file, without reading it. The result must not outlive this list.
  virtual std::unique_ptr<DataFile> File(size_t file) const = 0;
  /// Returns a map for each of `groups`, which are positions in numbering().groups(). All are asked
  /// for at once, so that remote storage can serve them in one round trip.
  virtual arrow::Result<std::vector<std::shared_ptr<const MappedRowGroup>>> MapRowGroups(
      std::span<const size_t> groups, const ReadContext& context) const = 0;

  const NumberedRows* numbered() const final { return this; }
  RowId row_limit() const final { return numbering().row_count(); }
  bool lies_in_memory() const final { return false; }
  arrow::Result<int64_t> EstimateBytes(const RowSet& rows, std::span<const int> columns,
                                       int64_t enough, const ReadContext* context) const final;
  /// A part is one row group. On remote storage it is as many as are best requested together.
  std::vector<RowSet> Split(const RowSet& rows) const final;
  std::unique_ptr<PartReader> Scan(const RowSet& part, const ScanRequest& request) const final;
  arrow::Result<FetchedRows> Fetch(std::span<const RowId> rows, std::span<const int> columns,
                                   const ReadContext* context) const final;

 protected:
  /// The size of the fragments by which reads are counted.
  virtual int64_t fragment_rows() const { return definition()->fragment_rows; }

 private:
  class Reader;
};

/// Appends the rows of `values` to `fetched`. The batch holds `columns` of a table that has `width`
/// columns, and the appended rows have them under the table's numbers.
void AddFetched(const arrow::RecordBatch& values, std::span<const int> columns, size_t width,
                FetchedRows* fetched);

}  // namespace hayfork
