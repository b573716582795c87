// Manages the portions and packs in a column table's folder, and decides when each is removed.

#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include <arrow/result.h>

#include "core/storage/file_system.h"
#include "stores/table_home.h"

namespace hayfork {

class TableFiles;

/// A portion's or a pack's file, which never changes. It is removed once no version of the table
/// uses it and the log on disk does not name it.
class OwnedFile {
 public:
  OwnedFile(std::shared_ptr<TableFiles> files, std::string name, int64_t size);
  ~OwnedFile();
  OwnedFile(const OwnedFile&) = delete;
  OwnedFile& operator=(const OwnedFile&) = delete;

  TableFiles& files() const { return *files_; }
  const std::string& name() const { return name_; }
  const FileInfo& info() const { return info_; }
  /// Returns the name without its extension.
  std::string id() const { return name_.substr(0, name_.find('.')); }

 private:
  const std::shared_ptr<TableFiles> files_;
  const std::string name_;
  const FileInfo info_;
};

/// A table's folder as a FileSystem, which is what the Parquet reader and the packs need. Any
/// thread may use it.
///
/// A name is never used twice, and a file counts only once the log names it. A file is therefore
/// written straight under its final name, and OutputFile::Commit syncs only its bytes. The folder
/// is synced once, before the log is.
class TableFiles final : public FileSystem, public std::enable_shared_from_this<TableFiles> {
 public:
  explicit TableFiles(std::shared_ptr<TableHome> home) : home_(std::move(home)) {}

  const std::shared_ptr<TableHome>& home() const { return home_; }

  /// Returns a new id for a file or an index. Ids sort by the time when they were made.
  static std::string NewId();

  /// Records which files the log on disk names. With `perhaps`, the log names either these files or
  /// the previous ones.
  void SetNamed(std::set<std::string> names, bool perhaps);

  /// Removes each of the store's files that the log does not name. Call this only while nothing is
  /// being written.
  void Sweep();

  /// Stops all further removals, because another process may take over the folder.
  void Close();

  bool is_remote() const override { return false; }
  arrow::Result<FileInfo> Stat(const std::string& path, IoCounters& counters) override;
  arrow::Result<std::vector<FileInfo>> List(const std::string& folder, const ListFilter&,
                                            IoCounters& counters) override {
    return ListChildren(folder, counters);
  }
  arrow::Result<std::vector<FileInfo>> ListChildren(const std::string& folder,
                                                    IoCounters&) override {
    return arrow::Status::Invalid("only the log says which files in \"", folder, "\" count");
  }
  arrow::Result<std::shared_ptr<InputFile>> Open(const std::string& path,
                                                 IoCounters& counters) override;
  arrow::Result<std::shared_ptr<InputFile>> Open(const FileInfo& listed,
                                                 IoCounters& counters) override {
    return OpenImmutable(listed, counters);
  }
  arrow::Result<std::shared_ptr<InputFile>> OpenImmutable(const FileInfo& listed,
                                                          IoCounters& counters) override;
  arrow::Result<std::unique_ptr<OutputFile>> Create(const std::string& path,
                                                    IoCounters& counters) override;
  arrow::Status Remove(const std::string& path, IoCounters& counters) override;

 private:
  friend class OwnedFile;

  void Release(const std::string& name);
  /// Removes the files in `released_` that the log does not name.
  void RemoveReleased();

  const std::shared_ptr<TableHome> home_;
  std::atomic<bool> closed_ = false;

  std::mutex open_mutex_;
  /// The open files, by path. Without this cache, a lookup would spend more time on opening files
  /// than on reading them.
  std::unordered_map<std::string, std::shared_ptr<InputFile>> open_;

  std::mutex names_mutex_;  // guards the rest
  std::set<std::string> named_;
  /// The files that no version uses any more.
  std::set<std::string> released_;
};

}  // namespace hayfork
