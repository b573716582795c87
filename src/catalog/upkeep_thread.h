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

/// Tidies the tables that were written to, one job at a time, on a thread that starts when it is
/// first needed. A job that fails is a warning, and is tried again after a later write.
class UpkeepThread {
 public:
  /// `catalog` must outlive this.
  UpkeepThread(Catalog& catalog, std::shared_ptr<FileStore> files)
      : catalog_(catalog), files_(std::move(files)) {}
  /// Goes on with what is due for a few seconds, or else short-lived writers would never tidy
  /// anything.
  ~UpkeepThread();
  UpkeepThread(const UpkeepThread&) = delete;
  UpkeepThread& operator=(const UpkeepThread&) = delete;

  /// After a write to this table.
  void Notify(const TableName& name);

  /// Returns once nothing is due.
  void Wait();

 private:
  void Run();
  /// Returns whether there was a job.
  arrow::Result<bool> RunOneJob(const TableName& name, const WriteContext& context);

  Catalog& catalog_;
  const std::shared_ptr<FileStore> files_;
  std::mutex mutex_;  // guards the rest
  std::condition_variable changed_;
  /// By TableName::Key.
  std::map<std::string, TableName> due_;
  bool busy_ = false;
  bool closing_ = false;
  std::atomic<bool> cancelled_ = false;
  std::thread thread_;
};

}  // namespace hayfork
