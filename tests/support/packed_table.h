// Index packs over made-up data files, for testing packs apart from any file format.

#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/index/pack/index_folder.h"
#include "core/index/pack/maintenance.h"
#include "support/arrow_data.h"
#include "support/faulty_file_system.h"
#include "support/temporary_folder.h"

namespace hayfork {

/// Files that exist only as batches in memory. All have the columns of the one last put.
class MadeUpFiles final : public PackSource {
 public:
  static constexpr std::string_view kRoot = "/data";

  /// Adds or replaces a file. Its content hash follows from `content`, or else is new.
  void Put(const std::string& name, std::shared_ptr<arrow::RecordBatch> rows,
           int64_t group_rows = 1000, std::optional<int> content = std::nullopt);
  /// Replaces the content, in a way that no listing shows.
  void Overwrite(const std::string& name, std::shared_ptr<arrow::RecordBatch> rows);
  /// As a copy does.
  void Touch(const std::string& name);
  void Remove(const std::string& name) { files_.erase(PathOf(name)); }

  /// In order of path.
  std::vector<FileInfo> List() const;
  const arrow::RecordBatch& RowsOf(const FileInfo& file) const {
    return *files_.at(file.path).rows;
  }
  static std::string MapOf(const FileInfo& file, size_t row_group);

  arrow::Result<IndexDefinition> Define(const StoredIndex& index) override;
  arrow::Result<FileContent> Identify(const FileInfo& file) override;
  arrow::Result<FileDescription> Describe(const FileInfo& file) override;
  arrow::Result<std::string> MapRowGroup(const FileInfo& file, const FileDescription&,
                                         size_t row_group) override;
  arrow::Status ReadRowGroup(const FileInfo& file, const FileDescription& description,
                             size_t row_group, std::span<const int> columns,
                             const BatchSink& sink) override;

  /// The field id of each column, or none if the columns go by name.
  std::vector<int> column_ids;
  int64_t batch_rows = 777;
  /// Called before each row group is read, and may fail it.
  std::function<arrow::Status(const FileInfo&)> before_read;
  std::atomic<int64_t> rows_read = 0;

 private:
  struct File {
    std::shared_ptr<arrow::RecordBatch> rows;
    int64_t group_rows = 0;
    int content = 0;
    std::string identity;
  };

  static std::string PathOf(const std::string& name) { return std::string(kRoot) + "/" + name; }
  arrow::Result<const File*> Find(const FileInfo& file) const;

  std::shared_ptr<arrow::Schema> schema_;
  std::map<std::string, File> files_;
  int changes_ = 0;
};

/// One listing of the data and of the packs, as a table would hold it.
struct PackedSnapshot {
  std::vector<FileInfo> files;
  std::vector<RowRange> file_rows;
  std::shared_ptr<const IndexFolder> folder;
  std::shared_ptr<const Coverage> coverage;
  std::map<std::string, CoveredIndex> indexes;
};

class PackedTable {
 public:
  PackedTable();

  void Add(const std::string& name, const std::string& kind, std::vector<std::string> columns,
           int64_t fragment_rows = 100, IndexParameters parameters = {});
  arrow::Result<UpdateSummary> TryUpdate();
  UpdateSummary Update() { return Must(TryUpdate()); }
  std::vector<std::string> Verify();

  /// Of all the data, or of `files`.
  PackedSnapshot Open(std::optional<std::vector<FileInfo>> files = std::nullopt);
  /// `predicate` must widen to a conjunction.
  arrow::Result<ProbeResult> Probe(const PackedSnapshot& snapshot, const std::string& index,
                                   const Predicate& predicate, ProbeLimits limits = {});
  /// The rows that an index lets through.
  RowSet Select(const PackedSnapshot& snapshot, const std::string& index,
                const Predicate& predicate);
  /// The rows that satisfy a predicate on one column, by looking at each.
  RowSet Scan(const PackedSnapshot& snapshot, int column, const Predicate& predicate) const;

  /// The paths in the folder of indexes with this ending.
  std::vector<std::string> Stored(std::string_view suffix = "") const;
  void ForgetCached();

  TemporaryFolder temporary;
  std::shared_ptr<FaultyFileSystem> storage = std::make_shared<FaultyFileSystem>();
  IndexLocation location{storage, temporary.path() + "/data.hayfork"};
  MadeUpFiles data;
  /// Its clock is `now_ms`.
  UpdateOptions options;
  std::atomic<int64_t> now_ms = 1'700'000'000'000;

  IoCounters counters;
  Cache cache{64 << 20};
  std::vector<std::string> warnings;
  ReadContext context{counters, cache};

 private:
  std::mutex mutex_;
};

/// Rows `first` to `first + count` of an endless log:
///
///     0  n      BIGINT   the row's number
///     1  trace  VARCHAR  TraceOf(n), which 4 neighbouring rows share
///     2  user   BIGINT   scattered below 1,000; NULL in every 11th row
///     3  text   VARCHAR  "request <RequestOf(n)> done"
std::shared_ptr<arrow::RecordBatch> LogRows(int64_t first, int64_t count);
std::string TraceOf(int64_t row);
std::string RequestOf(int64_t row);

/// Those of tests/fixtures/pack-format-1: LogRows, and columns whose keys have the other forms.
std::shared_ptr<arrow::RecordBatch> FixtureRows(int64_t first, int64_t count);

/// An index of each kind on LogRows: "n" (min_max), "trace" (hash), "user" (bloom), "text"
/// (n-grams).
void AddLogIndexes(PackedTable& table);

/// Fails the test unless each of them covers every file, and finds some rows of each and few more.
void ExpectLogIndexesWork(PackedTable& table);

}  // namespace hayfork
