// The portions and packs in a column table's folder, and how long each lives.

#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include <arrow/result.h>

#include "core/storage/file_system.h"
#include "stores/table_home.h"

namespace hayfork {

class TableFiles;

/// A file that is never changed. It is removed when no version of the table has it any more, and
/// the log on disk does not name it.
class OwnedFile {
 public:
  OwnedFile(std::shared_ptr<TableFiles> files, std::string name, int64_t size);
  ~OwnedFile();
  OwnedFile(const OwnedFile&) = delete;
  OwnedFile& operator=(const OwnedFile&) = delete;

  TableFiles& files() const { return *files_; }
  const std::string& name() const { return name_; }
  const FileInfo& info() const { return info_; }
  /// The name without its ending.
  std::string id() const { return name_.substr(0, name_.find('.')); }

 private:
  const std::shared_ptr<TableFiles> files_;
  const std::string name_;
  const FileInfo info_;
};

/// The folder as the page reader and the packs want it. Any thread may use it.
///
/// Names are never used twice and count only once the log has them, so a file is written under its
/// name at once, and Commit syncs its bytes alone. The folder is synced once, before the log.
class TableFiles final : public FileSystem, public std::enable_shared_from_this<TableFiles> {
 public:
  explicit TableFiles(std::shared_ptr<TableHome> home) : home_(std::move(home)) {}

  const std::shared_ptr<TableHome>& home() const { return home_; }

  /// For a file's name, or an index. They sort by time.
  static std::string NewId();

  /// Says which files the log on disk names; with `perhaps`, that it names these or those before.
  void SetNamed(std::set<std::string> names, bool perhaps);

  /// Removes each file of ours that the log does not name. Only while nothing is being written.
  void Sweep();

  /// From now on nothing is removed, since the folder may be another process's.
  void Close();
  bool closed() const { return closed_; }

  bool is_remote() const override { return false; }
  arrow::Result<FileInfo> Stat(const std::string& path, IoCounters& counters) override;
  arrow::Result<std::vector<FileInfo>> List(const std::string& folder, const ListFilter& skip,
                                            IoCounters& counters) override;
  arrow::Result<std::vector<FileInfo>> ListChildren(const std::string& folder,
                                                    IoCounters& counters) override;
  arrow::Result<std::shared_ptr<InputFile>> Open(const std::string& path,
                                                 IoCounters& counters) override;
  arrow::Result<std::shared_ptr<InputFile>> Open(const FileInfo& listed,
                                                 IoCounters& counters) override;
  arrow::Result<std::shared_ptr<InputFile>> OpenImmutable(const FileInfo& listed,
                                                          IoCounters& counters) override;
  arrow::Result<std::unique_ptr<OutputFile>> Create(const std::string& path,
                                                    IoCounters& counters) override;
  arrow::Status Remove(const std::string& path, IoCounters& counters) override;

 private:
  friend class OwnedFile;

  void Release(const std::string& name);
  /// Those of `released_` that the log does not name.
  void RemoveReleased();

  const std::shared_ptr<TableHome> home_;
  std::atomic<bool> closed_ = false;

  std::mutex open_mutex_;
  /// By path. A lookup would otherwise spend more on opening files than on reading them.
  std::unordered_map<std::string, std::shared_ptr<InputFile>> open_;

  std::mutex names_mutex_;  // guards the rest
  std::set<std::string> named_;
  /// Files that no version has.
  std::set<std::string> released_;
};

}  // namespace hayfork
