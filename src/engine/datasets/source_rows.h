// Reads the rows that an accelerated dataset takes from its source.

#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "pod/source.h"
#include "sql/engine.h"

namespace hayfork {

/// Holds rows that are not yet in a table.
struct SourceRows {
  /// The columns, in their stored types, as ColumnsFor gives them.
  std::shared_ptr<arrow::Schema> schema;
  /// The rows, which a table of that schema can take as they are.
  arrow::RecordBatchVector batches;
  /// Whether the batches come straight from the Parquet reader, and so have the sizes a table
  /// wants.
  bool as_read = false;
  /// The names of the columns that describe the files, rather than come from inside them.
  std::vector<std::string> metadata_columns;

  /// Wraps the rows in a table that SQL can read, without indexes or a copy.
  arrow::Result<std::shared_ptr<const Table>> AsTable() const;
};

/// The name of the second table of SourceReader::QueryOver.
inline constexpr std::string_view kOtherRows = R"("hayfork other rows")";

/// Whether the columns have the same names and types, in the same order.
bool SameColumns(const arrow::Schema& a, const arrow::Schema& b);

/// Holds a client's query over the rows that a dataset's refresh_sql gives. The query is subject to
/// the same restrictions as any client's.
struct GuestFilter {
  /// The query, or empty if there is none.
  std::string sql;
  std::chrono::milliseconds timeout{0};
};

/// Reads the rows for one load of one dataset. Cancelling `execution` ends the load.
class SourceReader {
 public:
  /// The first two arguments must outlive the reader. `task` names the job in reports of progress.
  SourceReader(Engine& engine, const DatasetSpec& dataset, std::shared_ptr<Execution> execution,
               std::string task, FileStore::Warner warn);

  const DatasetSpec& dataset() const { return dataset_; }
  Duck& duck() const { return engine_.duck; }

  /// Reads the rows that pass the dataset's refresh_data_window, its refresh_sql, its retention
  /// period and the guest's query.
  arrow::Result<SourceRows> Read(const DatasetFiles& source, const GuestFilter& guest);

  /// Works like Read, for the files at the ascending positions `chosen`. Fails unless they can be
  /// read with the given `columns`.
  arrow::Result<SourceRows> ReadChosen(const DatasetFiles& source, std::span<const size_t> chosen,
                                       const arrow::Schema& columns);

  /// Runs a query that Hayfork wrote. In it, kInputTable names `rows`, and kOtherRows names
  /// `other`, which may be null.
  arrow::Result<SourceRows> QueryOver(const SourceRows& rows, const std::string& sql,
                                      const TablePtr& other = nullptr) const;

 private:
  /// These three read all the files if `chosen` is empty.
  arrow::Result<SourceRows> ReadFiles(const DatasetFiles& source, std::span<const size_t> chosen);
  arrow::Result<SourceRows> ReadParquet(const DatasetFiles& source, std::span<const size_t> chosen);
  arrow::Result<SourceRows> ReadText(const DatasetFiles& source, std::span<const FileInfo> local,
                                     std::span<const size_t> chosen, const FileStore::Warner& warn);
  /// Runs `sql`, and filters its rows by `window`, then by `refresh_sql`, and last by the dataset's
  /// retention period.
  arrow::Result<SourceRows> QueryFiltered(const std::shared_ptr<Execution>& execution,
                                          std::string sql,
                                          std::optional<RefreshSpec::Duration> window,
                                          const std::string& refresh_sql) const;
  arrow::Result<SourceRows> FilterAsGuest(const SourceRows& rows, const GuestFilter& guest);
  arrow::Result<SourceRows> Query(const std::shared_ptr<Execution>& execution,
                                  const std::string& sql) const;
  void Report(int64_t done, int64_t total) const;

  Engine& engine_;
  const DatasetSpec& dataset_;
  std::shared_ptr<Execution> execution_;
  std::string task_;
  FileStore::Warner warn_;
};

}  // namespace hayfork
