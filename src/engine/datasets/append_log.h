#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "engine/datasets/source_rows.h"

namespace hayfork {

/// Remembers what a dataset's source has given so far, so that an append loads each row once.
///
/// An append considers the recent rows (TimeColumn::IsRecent). The files that are read together
/// form a batch, and the log keeps each recent row that it has handed out with the id of its batch.
/// While the files of a batch stay as they are, its rows are accounted for. Once one of them
/// changes or goes, its rows may turn up in any new file, so the batch's other files are read
/// again, and only rows beyond the known ones are new. Equal rows are counted, so true duplicates
/// are loaded as often as they occur. A new row that equals one of a deleted file looks just like
/// one that a compaction has moved, though, and is not loaded.
///
/// The log is separate from the table, so what clients or retention do to the table never changes
/// what is loaded. A copy shares the rows, and is independent otherwise.
class AppendLog {
 public:
  struct NewRows {
    SourceRows rows;
    /// How many rows of new files were too early to be considered. A file that was changed or
    /// renamed does not count, because its early rows are most likely old ones.
    int64_t too_early = 0;
  };

  /// Starts a log that has already handed out `rows`, which came from `files`. If `files` is empty,
  /// the rows may have come from any file.
  static arrow::Result<AppendLog> Start(SourceReader& reader, const SourceRows& rows,
                                        std::span<const FileInfo> files);

  /// Whether the time column of `rows` is the modification time of their files. Each new or
  /// modified file is then loaded whole, and the log keeps no rows.
  static bool GoesByFile(const RefreshSpec& refresh, const SourceRows& rows);

  /// Returns a key that differs for each version of each file.
  static std::string VersionKey(const FileInfo& file) { return file.path + '\0' + file.identity; }

  /// Reads the source's new rows, and notes them as handed out. With `read_all`, files that look
  /// unchanged are read too. After an error the log is to be dropped.
  arrow::Result<NewRows> Advance(SourceReader& reader, const DatasetFiles& source, bool read_all);

 private:
  std::string KeyOf(const FileInfo& file) const;
  /// Counts NewRows::too_early for the `fresh` files, of whose rows `early` are not recent.
  arrow::Result<int64_t> CountTooEarly(SourceReader& reader, const DatasetFiles& source,
                                       std::vector<size_t> fresh, int64_t early) const;
  /// Reads the files at `places` as a new batch, and gives their rows its id.
  arrow::Result<SourceRows> ReadBatch(SourceReader& reader, const DatasetFiles& source,
                                      std::span<const size_t> places,
                                      std::map<std::string, int64_t>& batch_ids);
  /// Returns the recent rows of `offered` that the `stale` batches do not account for. In the log,
  /// all the recent rows of `offered` then replace the rows of those batches.
  arrow::Result<SourceRows> Reconcile(SourceReader& reader, const SourceRows& offered,
                                      const std::set<int64_t>& stale);
  /// Returns what is left of `rows` once each row of `known` has cancelled an equal one.
  arrow::Result<SourceRows> SubtractRows(SourceReader& reader, const SourceRows& rows,
                                         const SourceRows& known) const;
  /// Records the latest time among `rows`, and keeps the rows that are recent by that time.
  arrow::Status AdvanceWatermark(SourceReader& reader, const SourceRows& rows);
  arrow::Result<SourceRows> FilterRecent(SourceReader& reader, const SourceRows& rows) const;

  bool by_file_ = false;
  std::shared_ptr<arrow::Schema> columns_;
  /// The columns that tell rows apart, as SQL. Those that describe a row's file are left out.
  std::string compared_;
  /// The id of each file's batch, by the file's key.
  std::map<std::string, int64_t> batch_ids_;
  /// The files as they were last listed.
  std::vector<FileInfo> listed_;
  int64_t last_batch_id_ = 0;
  /// The recent rows, with the id of their batch as a last column.
  SourceRows recent_;
  /// A row with the latest time that the source has given, in the same columns.
  SourceRows latest_;
};

}  // namespace hayfork
