// Parquet files in memory, read both by Hayfork and by Arrow.

#pragma once

#include <memory>
#include <random>
#include <span>
#include <string>
#include <vector>

#include <arrow/api.h>
#include <parquet/properties.h>

#include "core/parquet/footer.h"
#include "core/parquet/read_rows.h"

namespace hayfork {

/// Throws if a read fails, unless the function returns a Result.
class ParquetFile : public InputFile {
 public:
  /// `remote` sets only how ranges are joined.
  explicit ParquetFile(std::string content, bool remote = false);

  /// Writes with `ARROW:schema`, in one row group.
  static std::string Write(const arrow::RecordBatch& batch,
                           parquet::WriterProperties::Builder& properties, bool int96 = false);

  const FileInfo& info() const override { return info_; }
  arrow::Status CheckUnchanged(IoCounters&) override { return arrow::Status::OK(); }

  /// A row group as Arrow reads it.
  arrow::Result<std::shared_ptr<arrow::Table>> ReadWithArrow(int row_group) const;

  /// The footer, or with `pages` the full maps, after they were stored and parsed again.
  arrow::Result<Footer> Maps(bool pages);

  /// The batches of a RowGroupReader, joined, with dictionaries decoded.
  arrow::Result<arrow::ArrayVector> Stream(const Footer& maps, int row_group, const RowSet& rows,
                                           std::span<const int> columns,
                                           const ReadOptions& options);

  /// Empties the cache, and zeroes the counts.
  void Forget();

  /// May be changed between reads, as damage that the file's identity does not show.
  std::string bytes;
  IoCounters counters;
  std::atomic<int64_t> round_trips = 0;
  Cache cache{int64_t{64} << 20};
  const ReadContext context{counters, cache};

 private:
  arrow::Status Fetch(std::span<const arrow::io::ReadRange> ranges,
                      std::span<std::shared_ptr<arrow::Buffer>> buffers,
                      IoCounters& counts) override;

  FileInfo info_;
};

/// From one row to most of them, in single rows and in runs. `rows` must be positive.
RowSet RandomRows(int64_t rows, std::mt19937_64& random);

/// "" if each of `found` is valid and equals `rows` of the matching column; else what differs.
std::string Difference(const arrow::ArrayVector& found, const arrow::Table& table,
                       const RowSet& rows, std::span<const int> columns);

/// Compares ReadRows and RowGroupReader with Arrow: with and without pages, local and remote, on
/// every row and on `selections` random sets of rows.
void ExpectArrowsValues(ParquetFile& file, int selections, std::mt19937_64& random);

}  // namespace hayfork
