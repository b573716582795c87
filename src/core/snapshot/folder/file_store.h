#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "core/snapshot/folder/folder_table.h"
#include "core/storage/file_set.h"
#include "core/storage/read_context.h"
#include "core/storage/storage.h"

namespace hayfork {

inline constexpr int64_t kDefaultCacheBytes = int64_t{256} << 20;

/// What a database's tables of files share. Any thread may use it.
class FileStore : public std::enable_shared_from_this<FileStore> {
 public:
  using Warner = std::function<void(const std::string&)>;

  explicit FileStore(Warner on_warning = {}) : on_warning_(std::move(on_warning)) {}

  Storage& storage() { return storage_; }
  Cache& cache() { return cache_; }
  const std::shared_ptr<StaleFiles>& stale_files() const { return stale_files_; }

  /// With counters of its own. It keeps the store alive.
  std::shared_ptr<const ReadContext> NewContext(std::function<bool()> is_cancelled);

  /// The source's files and indexes as they are now, or were at most `trust` ago. Beyond the
  /// listing, a table that has not changed costs next to nothing.
  arrow::Result<std::shared_ptr<const FolderTable>> Open(FileSource source,
                                                         std::chrono::duration<double> trust,
                                                         const ReadContext& context);

  /// For after a change to some indexes: no listing so far is trusted.
  void DistrustListings();

  struct Listing {
    std::shared_ptr<FileSystem> storage;
    FileSet data;
    std::optional<IndexHome> indexes;
    /// BuildLayout has found no file for one of the schemas that the packs know.
    bool lacks_schema = false;
  };

  /// Takes the files out of `listing`. If that has left out some of the files that the packs know,
  /// for whose paths `is_elsewhere` holds, it gains one for each further schema among them, so that
  /// the columns are those of the whole. `is_elsewhere` may be empty.
  arrow::Result<std::shared_ptr<const FileLayout>> BuildLayout(
      Listing& listing, const std::function<bool(const std::string&)>& is_elsewhere,
      bool skip_unreadable, const ReadContext& context);

 private:
  struct Trusted {
    std::shared_ptr<const FolderTable> table;
    std::chrono::steady_clock::time_point listed;
    uint64_t stale_files = 0;
  };

  /// On S3, both are listed in the same round trip.
  arrow::Result<Listing> List(const FileSource& source, std::vector<std::string> never_passed_over,
                              const ReadContext& context);
  /// Null if the listing has left out partitions, and the table of the rest might differ from the
  /// whole in more than their rows. If listing some more would help, they go into `unknown`.
  arrow::Result<std::shared_ptr<const FolderTable>> MakeTable(const FileSource& source,
                                                              Listing& listing,
                                                              std::vector<std::string>* unknown,
                                                              const ReadContext& context);
  arrow::Result<std::shared_ptr<const FolderTable>> OpenListed(FileSource source,
                                                               const std::string& key,
                                                               const ReadContext& context);
  /// Drops the tests of columns that were no partitions when the table was last listed.
  void KeepPartitionTests(const std::string& key, PartitionFilter* filter);

  const Warner on_warning_;
  Storage storage_;
  Cache cache_{kDefaultCacheBytes};
  const std::shared_ptr<StaleFiles> stale_files_ = std::make_shared<StaleFiles>();
  std::mutex mutex_;  // guards the rest
  std::map<std::string, Trusted> trusted_;
  std::map<std::string, std::vector<std::string>> partition_columns_;
};

}  // namespace hayfork
