// The write-ahead log of a durable table. Its first record holds the table's whole state, and each
// later record holds one statement. A checkpoint replaces the log with a new one.
// docs/database-format.md describes the bytes.

#pragma once

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/storage/disk.h"

namespace hayfork {

/// An open log. One writer at a time may append to it, and any thread may wait for a sync.
class TableLog {
 public:
  struct Contents {
    std::shared_ptr<TableLog> log;
    /// There is always at least one record.
    std::vector<std::shared_ptr<arrow::Buffer>> records;
  };

  /// Reads the log, and ignores a last record that a crash has torn. It fails if a record is
  /// missing or bad although it is known to have been synced, because that is damage.
  ///
  /// The log accepts further records only if it is known to be synced up to the end of the file.
  /// Otherwise its end may hold stray bytes, or records that are only in the operating system's
  /// cache because their sync failed.
  static arrow::Result<Contents> Read(Disk& disk, const std::string& path, bool read_only);

  /// Writes a new log durably, under a temporary name. Install renames it to `path`.
  static arrow::Result<std::shared_ptr<TableLog>> Draft(Disk& disk, const std::string& path,
                                                        std::string_view first_record);
  /// Puts a draft in place. After a failure, either this log or the previous one may be on disk.
  arrow::Status Install(Disk& disk);

  TableLog(std::shared_ptr<DiskFile> file, std::string path, uint64_t salt, int64_t end);

  int64_t end() const;

  /// Whether a record may be appended right after the one that ends at `end`.
  bool CanAppendAt(int64_t end) const;

  /// Appends a record, and returns the new end. After a failure, the log either ends where it did
  /// or accepts no more records.
  arrow::Result<int64_t> Append(std::string_view record);

  /// Waits until the log is synced up to `end`. One of the waiting threads syncs for all.
  arrow::Status SyncTo(int64_t end);

  /// Makes the log accept no more records.
  void Retire();

  /// Syncs the log, removes the zeros after its end, and retires it.
  arrow::Status Close();

 private:
  const std::shared_ptr<DiskFile> file_;
  const std::string path_;
  const uint64_t salt_;
  // Only the writer uses these two.
  bool has_appended_ = false;
  /// Zeros are written ahead, so that most syncs need not record a new size.
  int64_t allocated_;

  mutable std::mutex mutex_;  // guards the rest
  std::condition_variable sync_ended_;
  int64_t end_;
  int64_t synced_;
  bool syncing_ = false;
  bool retired_ = false;
  arrow::Status sync_failure_;
};

}  // namespace hayfork
