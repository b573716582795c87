// Changing and checking the indexes of a table of files.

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

/// What it is given must outlive it.
class FileIndexes {
 public:
  /// `options.memory_bytes` is for the whole job, or for each task of a `cluster`, which then
  /// does all the reading of data that Add and Update need.
  FileIndexes(FileStore& store, const FileSource& source, UpdateOptions options,
              const ReadContext& context, const Cluster* cluster = nullptr);

  /// The cluster's end of Add and Update. Only the source's `s3` matters.
  arrow::Result<std::string> RunTask(std::string_view task);

  /// Builds them all in one pass. One that exists already, just so, is brought up to date.
  arrow::Result<UpdateSummary> Add(std::span<const NewIndex> indexes, int64_t fragment_rows);
  /// Of a subfolder, or of the partitions that the source chooses, it lists no more than those. A
  /// further call does not read the packs for damage again, and costs only the listing if nothing
  /// has changed. With the option `purge`, it purges every folder that FindPurgeTargets finds.
  arrow::Result<UpdateSummary> Update();
  /// Purges one index folder, once the other updates of it on this machine have ended. With
  /// `is_whole`, what its packs know of files outside the source is purged too.
  arrow::Result<UpdateSummary> Purge(IndexHome home, bool is_whole);
  /// An unknown name is an error that IsKeyError.
  arrow::Status Drop(std::string_view name);
  /// A sentence for each problem.
  arrow::Result<std::vector<std::string>> Verify();

 private:
  using Action = std::function<arrow::Status(const IndexLocation&, const IndexedData&)>;

  /// Lists the indexes before the data, so that no pack in the listing knows a newer file. With
  /// `choose`, a table without indexes gets a place for them.
  arrow::Result<FileStore::Listing> List(bool choose, bool allow_empty);
  bool WouldList(const FileSet& listed, const std::string& path) const;
  arrow::Status AddOtherIndexedFiles(FileStore::Listing* listing);
  arrow::Status CheckPartitions(const FileSet& listed) const;
  /// With a cluster, leaves in `listing` only files enough to show the columns.
  arrow::Status KeepSamples(FileStore::Listing* listing);
  UpdateWorkers WorkersFor(const FileLayout& layout) const;
  /// With `only_listed`, what the packs know of other folders is left alone; otherwise those are
  /// listed too. `added` are indexes that `listing` does not show yet.
  arrow::Status Run(FileStore::Listing listing, bool only_listed,
                    std::span<const StoredIndex> added, const Action& action);
  arrow::Result<UpdateSummary> Update(FileStore::Listing listing, bool only_listed,
                                      std::span<const StoredIndex> added);
  /// Updates `listing`'s index folder, and purges it if a purge was announced meanwhile.
  arrow::Result<UpdateSummary> UpdateBesidePurges(FileStore::Listing listing, bool only_listed,
                                                  std::span<const StoredIndex> added);
  /// Whether an update has no need to list more than `listing`, which is a part of the indexed
  /// data.
  bool IsPart(const FileStore::Listing& listing) const;
  arrow::Result<UpdateSummary> PurgeEverywhere();
  /// Updates share the lock of a local index folder, and a purge has it alone. Null on S3.
  arrow::Result<std::unique_ptr<DiskLock>> Lock(const IndexHome& home, Disk::LockMode mode) const;

  FileStore& store_;
  const FileSource& source_;
  const UpdateOptions given_options_;
  /// With the memory that is left for the packs.
  UpdateOptions options_;
  const Cluster* cluster_;
  /// A job reads each byte once or twice, and should not drive out what queries keep.
  Cache cache_;
  const ReadContext context_;
  /// For the steps before the job, which itself warns of what it finds in the packs.
  const ReadContext quiet_;
  /// The index folder that List takes, in place of the one that it would find.
  std::optional<IndexHome> fixed_home_;
  /// The source is one file or folder, rather than a glob or a list. Set by List.
  bool names_root_ = false;
  /// What the cluster found in the listing with this digest.
  std::optional<ListingDigest> sampled_;
  SchemaSample sample_;
  /// What the last update saw, and when.
  std::optional<std::pair<ListingDigest, ListingDigest>> settled_;
  std::chrono::steady_clock::time_point settled_at_;
};

}  // namespace hayfork
