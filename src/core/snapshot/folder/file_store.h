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

#include "core/snapshot/folder/folder_snapshot.h"
#include "core/storage/file_set.h"
#include "core/storage/read_context.h"
#include "core/storage/storage.h"

namespace hayfork {

inline constexpr int64_t kDefaultCacheBytes = int64_t{256} << 20;

/// Opens tables of files, and holds what they share within a database: the file systems, the cache
/// and the stale files. Any thread may use it.
class FileStore : public std::enable_shared_from_this<FileStore> {
 public:
  using Warner = std::function<void(const std::string&)>;

  explicit FileStore(Warner on_warning = {}) : on_warning_(std::move(on_warning)) {}

  Storage& storage() { return storage_; }
  Cache& cache() { return cache_; }
  const std::shared_ptr<StaleFiles>& stale_files() const { return stale_files_; }

  /// Returns a context that has counters of its own, and keeps the store alive.
  std::shared_ptr<const ReadContext> NewContext(std::function<bool()> is_cancelled);

  /// Lists all of the source's files and indexes, or reuses a listing that is at most `trust` old.
  /// Beyond the listing, a table that has not changed costs next to nothing.
  arrow::Result<std::shared_ptr<const FolderTable>> Open(const FileSource& source,
                                                         std::chrono::duration<double> trust,
                                                         const ReadContext& context);

  /// Opens a table as Open does, but puts off the listing if it is large and partitioned. Finding
  /// that out for a table that has not been opened before may cost a round trip, so it is done
  /// only if the caller `expects_filter`.
  arrow::Result<std::shared_ptr<const FolderSnapshot>> OpenSnapshot(
      const FileSource& source, std::chrono::duration<double> trust, bool expects_filter,
      const ReadContext& context);

  /// Forgets what earlier listings have shown. Call this after a change to some indexes.
  void DistrustListings();

  /// The files of a table and those of its indexes, as one listing found them.
  struct Listing {
    std::shared_ptr<FileSystem> storage;
    FileSet data;
    std::optional<IndexHome> indexes;
    /// Whether BuildLayout has found no file for one of the schemas that the packs know.
    bool lacks_schema = false;
  };

  /// Moves the files of `listing` into a layout. `is_unlisted`, which may be empty, tells which
  /// paths the listing has left out. For each schema that occurs only there, the layout gains one
  /// sample file, so that no column of the table is lost.
  arrow::Result<std::shared_ptr<const FileLayout>> BuildLayout(
      Listing& listing, const std::function<bool(const std::string&)>& is_unlisted,
      bool skip_unreadable, const ReadContext& context);

 private:
  /// A table that may be used again without a listing, while it is young and no file turns stale.
  struct Trusted {
    std::shared_ptr<const FolderTable> table;
    std::chrono::steady_clock::time_point listed;
    uint64_t stale_files = 0;
  };

  /// The arguments of one opening.
  struct Request {
    FileSource source;
    std::chrono::duration<double> trust;
    /// This is equal for sources that mean the same table.
    std::string key;
    /// The part of the listing that has been made already, if any.
    std::optional<Listing> begun;
    /// About how many rows the whole table has, if an outline told that.
    int64_t expected_rows = 0;
  };

  /// Lists the data and the indexes. In an object store they share a round trip.
  arrow::Result<Listing> List(const FileSource& source, const FileSetOptions& options,
                              const ReadContext& context);
  /// Makes the table of a listing. Returns null if partitions were left out that might change the
  /// columns. If listing some of those would help, they go into `unknown`.
  arrow::Result<std::shared_ptr<const FolderTable>> MakeTable(const FileSource& source,
                                                              Listing& listing,
                                                              const std::string& version,
                                                              std::vector<std::string>* unknown,
                                                              const ReadContext& context);
  /// Lists the partitions that may match, and more if MakeTable needs them.
  arrow::Result<std::shared_ptr<const FolderTable>> ListTable(Request& request,
                                                              PartitionMatcher partitions,
                                                              const ReadContext& context);
  /// Returns a trusted table, or else calls ListTable.
  arrow::Result<std::shared_ptr<const FolderTable>> OpenPartitions(
      Request& request, const PartitionMatcher& partitions, const ReadContext& context);
  /// Notes how the table is to be opened next time.
  void KeepOutline(const Request& request, const FolderTable& table);

  const Warner on_warning_;
  Storage storage_;
  Cache cache_{kDefaultCacheBytes};
  const std::shared_ptr<StaleFiles> stale_files_ = std::make_shared<StaleFiles>();
  std::mutex mutex_;  // guards the rest
  std::map<std::string, Trusted> trusted_;
  /// For each table that has been opened, its outline, or null if it is best listed at once.
  std::map<std::string, std::shared_ptr<const FolderOutline>> outlines_;
};

}  // namespace hayfork
