#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "catalog/catalog.h"
#include "core/snapshot/folder/file_store.h"
#include "core/text/pipe.h"
#include "hayfork/value.h"
#include "sql/cursor.h"
#include "sql/lexer.h"
#include "sql/settings.h"

namespace hayfork {

class Duck;
struct TextSource;
struct TextTable;

/// A name that a statement's SQL may use for a table of its own: the rows to write or to print.
inline constexpr std::string_view kInputTable = "hayfork_internal.input";
/// The last column of an UPDATE's or a DELETE's input.
inline constexpr std::string_view kRowNumberColumn = "hayfork row number";

/// Whether files of this name are read by DuckDB's readers.
bool IsDuckFormat(std::string_view path);

/// What a name in a query stands for.
struct Source {
  /// Empty for rows that Hayfork supplies, whose reading is not reported.
  std::string name;
  /// Null for a view.
  std::shared_ptr<const Table> table;
  std::string view_query;
  bool with_row_numbers = false;
  /// Null unless the query wants only those.
  std::shared_ptr<FirstRows> first_rows;
  /// When not null, only these rows of `table` are read.
  std::shared_ptr<const RowSet> rows;
};

/// A read as DuckDB's plan has it.
struct BoundScan {
  Source source;
  ScanFilter filter;
};

/// One run of one statement: what it sees, and what it has done. It may need several queries of
/// DuckDB, whose threads call the methods here.
class Execution {
 public:
  /// One that sees no tables, under the default settings.
  Execution() : catalog_(std::make_shared<CatalogSnapshot>()) {}
  /// `duck` answers Ask. One that reads text files, or evaluates a reader's arguments, needs it.
  Execution(std::shared_ptr<const CatalogSnapshot> catalog, std::shared_ptr<FileStore> files,
            Settings settings, std::vector<Value> parameters, Stopwatch started,
            Duck* duck = nullptr)
      : catalog_(std::move(catalog)),
        files_(std::move(files)),
        settings_(std::move(settings)),
        parameters_(std::move(parameters)),
        started_(started),
        duck_(duck) {}

  /// One that sees the same and is cancelled with this one, for work that is not to be reported.
  std::shared_ptr<Execution> Fork() const;

  const CatalogSnapshot& catalog() const { return *catalog_; }
  const Settings& settings() const { return settings_; }
  const std::vector<Value>& parameters() const { return parameters_; }
  /// The text of a string, or of a numbered parameter that is one.
  std::optional<std::string> TextOf(const Token& token) const;

  /// The rows of a query that must run before the statement's own. Its work is not reported.
  arrow::Result<arrow::RecordBatchVector> Ask(const std::string& sql) const;

  // While none of its queries runs.

  /// For a write, which sees the tables as they are once it is its turn.
  void Repin(std::shared_ptr<const CatalogSnapshot> catalog) { catalog_ = std::move(catalog); }
  /// Reads of storage are cancelled then, and not by Cancel.
  void StopReadingAfter(std::chrono::milliseconds time) {
    deadline_ = std::chrono::steady_clock::now() + time;
  }
  /// For another attempt at a statement, since a pipe gives its bytes only once.
  void KeepPipesOf(const Execution& earlier) { pipes_ = earlier.pipes_; }
  void SetInput(Source source) { input_ = std::move(source); }

  /// Nothing for a name that is not Hayfork's. A text file is a view.
  arrow::Result<std::optional<Source>> Resolve(const TableName& name);
  /// Returns the name, as SQL, by which its queries can read `source`.
  std::string AddSource(Source source);

  /// The Parquet files that a dataset's name or a path stands for. Looks at no storage.
  std::optional<FileSource> FindFiles(const TableName& name) const;
  /// Lets a name without a dot or slash be a path: DuckDB does not say how a name was quoted.
  void NotePath(std::string path);
  FileSource WithSettings(FileSource source) const;
  /// Lists the files the first time, so that the whole statement sees one listing.
  arrow::Result<std::shared_ptr<const FolderTable>> OpenFiles(FileSource source);
  /// Likewise for OpenTextTable, whose result it keeps alive. Gives its warnings, unless the source
  /// is a dataset's. A pipe is read through a copy.
  arrow::Result<std::shared_ptr<const TextTable>> OpenText(TextSource source);
  /// Whether OpenText has given it a table.
  bool has_read_text() const;
  /// `path`, or if that is a pipe's, the path of a copy that lasts as long as this does.
  arrow::Result<std::string> RereadablePath(std::string path);

  /// Whether one of its tables has left out partitions, and so perhaps columns.
  bool passed_over_partitions() const;
  /// Before it opens any.
  void ListAllPartitions() { lists_all_partitions_ = true; }
  /// For a caller that can start over with ListAllPartitions. OpenFiles then fails, rather than
  /// list a table again for another choice of its partitions.
  void RefuseSecondListings() { refuses_second_listings_ = true; }
  bool refused_listing() const;

  std::shared_ptr<const ReadContext> NewContext() const;
  /// For one read of `table`; null if that lies in memory. The first has counted the opening of the
  /// table. With `keep`, the next read gets the same one.
  std::shared_ptr<const ReadContext> ContextFor(const Table& table, bool keep = false);

  /// The rows of a subquery, by the number that kKeysFunction is given.
  int64_t AddKeys(arrow::RecordBatchVector keys);
  std::optional<arrow::RecordBatchVector> keys(int64_t number) const;

  void Bound(std::shared_ptr<const BoundScan> scan);
  std::vector<std::shared_ptr<const BoundScan>> unstarted_scans() const;

  arrow::Result<std::shared_ptr<TableScan>> StartScan(const BoundScan& bound,
                                                      std::vector<int> columns);
  std::vector<std::shared_ptr<TableScan>> scans() const;

  Stats stats() const;

  void Cancel() { *cancelled_ = true; }
  bool cancelled() const { return *cancelled_; }
  /// Asks `cancelled`, and may outlive the execution.
  std::function<bool()> CancelCheck() const {
    return [flag = cancelled_] { return flag->load(); };
  }

 private:
  struct Opened {
    FileSource source;
    std::shared_ptr<const FolderTable> table;
    std::shared_ptr<const ReadContext> context;
  };

  struct Pipes {
    std::mutex mutex;
    std::map<std::string, PipeCopy> copies;
  };

  /// Asks the entry for its query once, so that the whole statement sees one listing.
  arrow::Result<std::string> CurrentQuery(const CatalogEntry& entry);

  std::shared_ptr<const CatalogSnapshot> catalog_;
  /// Null when it sees no tables.
  std::shared_ptr<FileStore> files_;
  Settings settings_;
  std::vector<Value> parameters_;
  Stopwatch started_;
  Duck* duck_ = nullptr;
  /// Null when it sees no tables.
  std::shared_ptr<Pipes> pipes_ = files_ ? std::make_shared<Pipes>() : nullptr;
  std::optional<std::chrono::steady_clock::time_point> deadline_;
  std::optional<Source> input_;
  bool lists_all_partitions_ = false;
  bool refuses_second_listings_ = false;
  /// Shared with the contexts of its reads.
  std::shared_ptr<std::atomic<bool>> cancelled_ = std::make_shared<std::atomic<bool>>();
  mutable std::mutex mutex_;  // guards the rest
  /// As estimated for max_scan_bytes; null until that needs it.
  std::shared_ptr<std::atomic<int64_t>> scanned_bytes_;
  std::vector<std::string> paths_;
  std::vector<Opened> opened_;
  std::map<std::string, std::shared_ptr<const TextTable>> texts_;
  std::map<std::string, std::string> current_queries_;
  bool refused_listing_ = false;
  std::map<std::string, Source> added_;
  std::vector<arrow::RecordBatchVector> keys_;
  std::vector<std::shared_ptr<const BoundScan>> unstarted_;
  std::vector<std::shared_ptr<TableScan>> scans_;
};

}  // namespace hayfork
