#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/text/pipe.h"
#include "duckdb/query_host.h"
#include "sql/statement_context.h"
#include "sql/text/text_table.h"

namespace hayfork {

/// The name by which a statement's SQL reads the source that was given to SetInput.
inline constexpr std::string_view kInputTable = "hayfork_internal.input";

/// Returns whether files of this name are read by DuckDB's readers.
bool IsDuckFormat(std::string_view path);

/// Finds what the names in one statement stand for. It opens each table of files, text file and
/// pipe only once, so that the whole statement sees one version of it. A guest's statement gets
/// only the served tables. Any thread may call it.
class SourceResolver {
 public:
  /// Returns the query of a view whose text depends on its files as they are now.
  using CurrentQueryOf = std::function<arrow::Result<std::string>(const CatalogEntry&)>;

  /// `statement` must outlive the resolver. `ask` runs the queries that opening a text file needs.
  SourceResolver(const StatementContext& statement, AskDuck ask, CurrentQueryOf current_query_of)
      : statement_(statement),
        ask_(std::move(ask)),
        current_query_of_(std::move(current_query_of)) {}

  // Names.

  /// Returns what a name stands for, or nothing if it is not Hayfork's. A text file is a view, and
  /// Parquet files may be a snapshot that is not listed yet.
  arrow::Result<std::optional<Source>> Bind(const TableName& name);
  /// Returns the name, as SQL, by which the statement's queries can read `source`.
  std::string AddSource(Source source);
  /// Returns how ALTER TABLE names `source`, or "" if it cannot. A list of paths goes by the folder
  /// that holds them all, since it uses that folder's indexes.
  std::string NameInSql(const Source& source) const;
  /// Sets what kInputTable stands for. Call this only while none of the statement's queries runs.
  void SetInput(Source source) { input_ = std::move(source); }
  /// Lets a name without a dot or slash be a path, since DuckDB does not say how a name was quoted.
  void NotePath(std::string path);

  // Parquet files.

  /// Returns the files that a dataset's name or a path stands for, without looking at storage.
  std::optional<FileSource> FindFiles(const TableName& name) const;
  /// Returns the table with all of its files.
  arrow::Result<std::shared_ptr<const FolderTable>> OpenFiles(const FileSource& source);
  arrow::Result<std::shared_ptr<const FolderSnapshot>> OpenSnapshot(const FileSource& source);
  /// Returns the files of a snapshot from this resolver in which `predicate` may hold.
  arrow::Result<std::shared_ptr<const FolderTable>> ListFiles(const Snapshot& snapshot,
                                                              const Predicate& predicate);
  /// Returns whether a listing has confirmed the columns of a snapshot from this resolver.
  bool IsListed(const Snapshot& snapshot);
  /// Returns the context for one read of `table`, or null if that lies in memory. The first context
  /// has counted the opening of the table. With `keep`, the next read gets the same one.
  std::shared_ptr<const ReadContext> ContextFor(const Table& table, bool keep = false);

  /// Lets snapshots put off their listings. The caller must then be ready to start the statement
  /// over, as RestartAfter says. Call this before the statement opens a table.
  void AllowLateListing() { allows_late_listing_ = true; }
  /// Says that the statement has a filter, which makes it worth looking for partitions.
  void ExpectFilter() { expects_filter_ = true; }
  bool has_unlisted_table() const;

  enum class Restart : uint8_t {
    kNo,
    /// A listing has corrected a table's outline, so binding again is enough.
    kWithNewColumns,
    /// The partitions that were not listed may be what the statement lacks.
    kWithAllFiles,
  };
  /// Returns whether a late listing may have caused `failure`, and what would cure that.
  Restart RestartAfter(const arrow::Status& failure) const;

  // Text files and pipes.

  /// Calls OpenTextTable, and keeps the result alive. It gives the table's warnings, unless the
  /// source is a dataset's. A pipe is read through a copy.
  arrow::Result<std::shared_ptr<const TextTable>> OpenText(TextSource source);
  bool has_read_text() const;
  /// Returns `path`, or if that is a pipe's, the path of a copy that lasts as long as the resolver.
  arrow::Result<std::string> RereadablePath(std::string path);
  /// Uses the copies that `other` has made, since a pipe gives its bytes only once.
  void SharePipesOf(const SourceResolver& other) { pipes_ = other.pipes_; }

 private:
  struct Opened {
    FileSource source;
    std::shared_ptr<const FolderSnapshot> snapshot;
    /// Null until its files have been listed.
    std::shared_ptr<const FolderTable> table;
    /// Null once a read has taken it.
    std::shared_ptr<const ReadContext> context;
  };

  struct Pipes {
    std::mutex mutex;
    std::map<std::string, PipeCopy> copies;
  };

  /// The caller holds `mutex_`.
  Opened& EntryOf(const Snapshot& snapshot);
  /// Asks the entry for its query once, so that the whole statement sees one listing.
  arrow::Result<std::string> CurrentQuery(const CatalogEntry& entry);

  const StatementContext& statement_;
  const AskDuck ask_;
  const CurrentQueryOf current_query_of_;
  std::shared_ptr<Pipes> pipes_ = std::make_shared<Pipes>();
  std::optional<Source> input_;
  bool allows_late_listing_ = false;
  std::atomic<bool> expects_filter_ = false;
  mutable std::mutex mutex_;  // guards the rest
  std::vector<std::string> paths_;
  std::vector<Opened> opened_;
  std::map<std::string, std::shared_ptr<const TextTable>> texts_;
  std::map<std::string, std::string> current_queries_;
  std::map<std::string, Source> added_;
};

/// Returns the source by which a query reads `snapshot`.
Source SourceOfFiles(std::string name, std::shared_ptr<const FolderSnapshot> snapshot);

}  // namespace hayfork
