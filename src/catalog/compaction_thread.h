#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include <arrow/result.h>

#include "catalog/catalog.h"
#include "core/snapshot/folder/file_store.h"

namespace hayfork {

/// Compacts the tables that were written to, one job at a time, on a thread that starts when it is
/// first needed. A job that fails gives a warning, and is tried again after a later write.
class CompactionThread {
 public:
  /// `catalog` must outlive this object.
  CompactionThread(Catalog& catalog, std::shared_ptr<FileStore> files)
      : catalog_(catalog), files_(std::move(files)) {}
  /// Keeps working on the jobs that are due for a few seconds. Otherwise a short-lived process
  /// would never compact anything.
  ~CompactionThread();
  CompactionThread(const CompactionThread&) = delete;
  CompactionThread& operator=(const CompactionThread&) = delete;

  /// Says that this table was written to, and may need compaction.
  void Notify(const TableName& name);

  /// Waits until no job is due or running.
  void Wait();

 private:
  void Run();
  /// Runs the table's next job. Returns false if it has none.
  arrow::Result<bool> RunOneJob(const TableName& name, const WriteContext& context);

  Catalog& catalog_;
  const std::shared_ptr<FileStore> files_;
  std::mutex mutex_;  // guards the rest
  std::condition_variable changed_;
  /// The tables that may need compaction, by TableName::Key.
  std::map<std::string, TableName> due_;
  bool busy_ = false;
  bool closing_ = false;
  std::atomic<bool> cancelled_ = false;
  std::thread thread_;
};

}  // namespace hayfork
