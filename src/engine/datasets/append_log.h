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
/// An append considers the recent rows (TimeColumn::IsRecent). The log keeps those that it has
/// handed out, each with the number of the read that found it. While the files of a read stay as
/// they are, its rows are accounted for. Once one of them changes or goes, its rows may turn up in
/// any new file, so the read's other files are read again, and only rows beyond the known ones are
/// new. Equal rows are counted, so true duplicates are loaded as often as they occur.
///
/// The log is separate from the table, so what clients or retention do to the table never changes
/// what is loaded. A copy shares the rows, and is independent otherwise.
class AppendLog {
 public:
  struct NewRows {
    SourceRows rows;
    /// How many rows of new files were too early to be considered. It is 0 if a file has changed or
    /// gone, because such rows are then most likely old ones that have moved.
    int64_t too_early = 0;
  };

  /// Starts a log that has already handed out `rows`, which came from `files`. If `files` is empty,
  /// the rows may have come from any file.
  static arrow::Result<AppendLog> Start(SourceReader& reader, const SourceRows& rows,
                                        std::span<const FileInfo> files);

  /// Whether the time column of `rows` is the modification time of their files. Each new or
  /// modified file is then loaded whole, and the log keeps no rows.
  static bool GoesByFile(const RefreshSpec& refresh, const SourceRows& rows);

  /// Reads the source's new rows, and notes them as handed out. With `read_all`, files that look
  /// unchanged are read too. After an error the log is to be dropped.
  arrow::Result<NewRows> Advance(SourceReader& reader, const DatasetFiles& source, bool read_all);

 private:
  std::string KeyOf(const FileInfo& file) const;
  /// Returns the positions in the listing of the files that no read has covered.
  std::vector<size_t> NewFiles(const DatasetFiles& source) const;
  /// Reads the files at `places`, and gives their rows the number of a new read.
  arrow::Result<SourceRows> Read(SourceReader& reader, const DatasetFiles& source,
                                 std::span<const size_t> places,
                                 std::map<std::string, int64_t>& reads);
  /// Returns the recent rows of `offered` that the `stale` reads do not account for. In the log,
  /// all the recent rows of `offered` then replace the rows of those reads.
  arrow::Result<SourceRows> Reconcile(SourceReader& reader, const SourceRows& offered,
                                      const std::set<int64_t>& stale);
  /// Returns what is left of `rows` once each row of `known` has cancelled an equal one.
  arrow::Result<SourceRows> Beyond(SourceReader& reader, const SourceRows& rows,
                                   const SourceRows& known) const;
  /// Records the latest time among `rows`, and keeps the rows that are recent by that time.
  arrow::Status KeepRecent(SourceReader& reader, const SourceRows& rows);
  arrow::Result<SourceRows> Recent(SourceReader& reader, const SourceRows& rows) const;

  bool by_file_ = false;
  std::shared_ptr<arrow::Schema> columns_;
  /// The columns that tell rows apart, as SQL. Those that describe a row's file are left out.
  std::string compared_;
  /// The number of the read that covered each file, by the file's key.
  std::map<std::string, int64_t> reads_;
  int64_t last_read_ = 0;
  /// The recent rows, with the number of their read as a last column.
  SourceRows recent_;
  /// A row with the latest time that the source has given, in the same columns.
  SourceRows latest_;
};

}  // namespace hayfork
