// A durable table's log. Its first record says all that the table is, and each later one is a
// statement. A checkpoint puts a new log in its place. docs/database-format.md has the bytes.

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

/// One writer at a time appends, and any thread may wait for a sync.
class TableLog {
 public:
  struct Contents {
    std::shared_ptr<TableLog> log;
    /// Never empty.
    std::vector<std::shared_ptr<arrow::Buffer>> records;
  };

  /// Reads the log, and passes over an end that a crash has torn. A record that is missing or bad
  /// although it is known to have been synced is damage, and an error.
  ///
  /// The log continues only if it is known to be synced up to the file's end. Otherwise its end may
  /// hold stray bytes, or records that are only in the system's cache because their sync failed.
  static arrow::Result<Contents> Read(Disk& disk, const std::string& path, bool read_only);

  /// Durable, but under another name, which Install changes to `path`.
  static arrow::Result<std::shared_ptr<TableLog>> Draft(Disk& disk, const std::string& path,
                                                        std::string_view first_record);
  /// After a failure, this log or the one before may be the one on disk.
  arrow::Status Install(Disk& disk);

  TableLog(std::shared_ptr<DiskFile> file, std::string path, uint64_t salt, int64_t end);

  int64_t end() const;

  /// Whether the next record may follow the one that ends here.
  bool Continues(int64_t end) const;

  /// Returns the new end. After a failure the log ends where it did, or does not continue.
  arrow::Result<int64_t> Append(std::string_view record);

  /// One caller syncs for all who wait.
  arrow::Status SyncTo(int64_t end);

  /// It does not continue from now on.
  void Retire();

  /// Syncs the log, removes the zeros after its end, and retires it.
  arrow::Status Close();

 private:
  const std::shared_ptr<DiskFile> file_;
  const std::string path_;
  const uint64_t salt_;
  // The writer's.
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
