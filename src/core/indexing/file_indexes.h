// Adds, updates, drops and verifies the indexes of a table of files.

#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <arrow/result.h>

#include "core/index/pack/maintenance.h"
#include "core/indexing/cluster.h"
#include "core/snapshot/folder/file_store.h"
#include "core/storage/disk.h"

namespace hayfork {

/// FileIndexes lists and locks a table's folders, and then calls pack/maintenance.h. The
/// constructor's arguments must outlive it.
class FileIndexes {
 public:
  /// `options.memory_bytes` is the budget of the whole job. With a `cluster` it is that of each
  /// task, and the cluster reads all the data that Add and Update need.
  FileIndexes(FileStore& store, const FileSource& source, UpdateOptions options,
              const ReadContext& context, const Cluster* cluster = nullptr);

  /// Limits Update to the partitions that `partitions` does not rule out. If there are none, it
  /// warns and succeeds, since a scheduled update may come before its partition does.
  void ChoosePartitions(PartitionMatcher partitions) { partitions_ = std::move(partitions); }

  /// Runs one task of Add or Update on a worker. Only the source's storage options matter.
  arrow::Result<std::string> RunTask(std::string_view task);

  /// Adds the indexes and builds them all in one pass. An identical index that exists already is
  /// brought up to date.
  arrow::Result<UpdateSummary> Add(std::span<const NewIndex> indexes, int64_t fragment_rows);
  /// Brings the indexes up to date. If the source is a subfolder or chooses partitions, it lists
  /// only those. A further call does not check the packs for damage again, and costs only the
  /// listing if nothing has changed. With the option `purge`, it purges every folder that
  /// FindPurgeTargets finds.
  arrow::Result<UpdateSummary> Update();
  /// Purges one index folder, once the other updates of it on this machine have ended. With
  /// `includes_other_files`, what its packs know of files outside the source is purged too.
  arrow::Result<UpdateSummary> Purge(IndexHome home, bool includes_other_files);
  /// Drops an index. If the name is unknown, the error IsKeyError.
  arrow::Status Drop(std::string_view name);
  /// Checks the indexes against the data, and returns a sentence for each problem.
  arrow::Result<std::vector<std::string>> Verify();

 private:
  using Action = std::function<arrow::Status(const IndexLocation&, const IndexedData&)>;

  /// Lists the indexes before the data, so that no pack in the listing knows a newer file. With
  /// `choose`, a table without indexes gets a place for them.
  arrow::Result<FileStore::Listing> List(bool choose, bool allow_empty);
  bool WouldList(const FileSet& listed, const std::string& path) const;
  arrow::Status AddOtherIndexedFiles(FileStore::Listing* listing);
  arrow::Status CheckPartitions(const FileSet& listed) const;
  /// Fails if the chosen partitions leave no file.
  arrow::Status CheckSomeMatch(const FileSet& listed) const;
  /// With a cluster, reduces `listing` to enough files to show the columns.
  arrow::Status KeepSamples(FileStore::Listing* listing);
  UpdateWorkers WorkersFor(const FileLayout& layout) const;
  /// Opens the listed data and calls `action` on it. With `only_listed`, what the packs know of
  /// other folders is left alone. Otherwise those folders are listed too. `added` are indexes that
  /// `listing` does not show yet.
  arrow::Status Run(FileStore::Listing listing, bool only_listed,
                    std::span<const StoredIndex> added, const Action& action);
  /// Updates `listing`'s index folder, and purges it if a purge was announced meanwhile.
  arrow::Result<UpdateSummary> UpdateBesidePurges(FileStore::Listing listing, bool only_listed,
                                                  std::span<const StoredIndex> added);
  /// Whether `listing` covers only some of the indexed data, and an update need not list the rest.
  bool IsPart(const FileStore::Listing& listing) const;
  arrow::Result<UpdateSummary> PurgeEverywhere();
  /// Locks a local index folder. Updates share the lock, and a purge takes it alone. Returns null
  /// for remote storage.
  arrow::Result<std::unique_ptr<DiskLock>> Lock(const IndexHome& home, Disk::LockMode mode) const;

  FileStore& store_;
  const FileSource& source_;
  PartitionMatcher partitions_;
  const UpdateOptions given_options_;
  /// The given options, with only the memory that is left for the packs.
  UpdateOptions options_;
  const Cluster* cluster_;
  /// A job has its own cache. It reads each byte once or twice, and should not evict what queries
  /// keep.
  Cache cache_;
  const ReadContext context_;
  /// This context gives no warnings. It serves the steps before the job, which gives them itself.
  const ReadContext quiet_;
  /// The index folder that List takes, in place of the one that it would find.
  std::optional<IndexHome> fixed_home_;
  /// Whether the source is one file or folder, rather than a glob or a list. List sets it.
  bool names_root_ = false;
  /// What the cluster found in the listing with this digest.
  std::optional<ListingDigest> sampled_;
  SchemaSample sample_;
  /// The digests of the data and index listings that the last update saw, and when it saw them.
  std::optional<std::pair<ListingDigest, ListingDigest>> settled_;
  std::chrono::steady_clock::time_point settled_at_;
};

}  // namespace hayfork
