// Functions that change and check a folder of indexes. No file in the folder is ever changed in
// place, so each function may be interrupted, and may run beside readers and beside the others.

#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/index/pack/pack_source.h"
#include "core/index/pack/stored_index.h"
#include "core/storage/read_context.h"

namespace hayfork {

/// The folder in which indexes are stored. It need not exist yet.
struct IndexLocation {
  std::shared_ptr<FileSystem> storage;
  std::string folder;
};

/// An IndexTask (update/index_task.h) in the form that another process gives to RunEncodedTask.
struct EncodedTask {
  /// The data files that the task reads.
  std::vector<FileInfo> files;
  std::string payload;
};

/// Other processes that can run an update's tasks. They must reach the same storage.
struct UpdateWorkers {
  /// Runs each task at least once, and returns a reply for each. It is empty if there are no
  /// workers.
  std::function<arrow::Result<std::vector<std::string>>(std::span<const EncodedTask>)> run;
  int count = 1;
};

/// The data files that a folder's indexes describe.
struct IndexedData {
  /// The data's folder, or its one file. Packs know files by their paths relative to this.
  std::string root;
  /// All the files under the root, in any order. An update forgets a file that is left out.
  std::span<const FileInfo> files;
  PackSource& source;
  /// The index folder's files in order of path, as they were before `files` were listed. Any other
  /// pack may know newer files, and is left alone. If this is null, the update uses its own first
  /// listing.
  const std::vector<FileInfo>* folder_before = nullptr;
  /// If only some folders were listed, this tells whether the listing would show a file with the
  /// given relative path. What the packs know of other files stays as it is. It is empty for a
  /// whole listing.
  std::function<bool(std::string_view)> was_looked_for;
  /// With workers, an update asks `source` only to define indexes, and merges nothing itself.
  UpdateWorkers workers;
};

struct UpdateProgress {
  enum Stage : uint8_t { kChecking, kHashing, kIndexing, kMerging };

  Stage stage = kIndexing;
  int64_t done_bytes = 0;
  int64_t total_bytes = 0;
};

struct UpdateOptions {
  /// The memory budget. It does not count the listing, or what the source holds for each thread.
  int64_t memory_bytes = int64_t{1} << 30;
  /// The number of threads, or 0 for all cores. At most one runs for each 32 MiB of memory.
  int threads = 0;
  /// How long a pack stays after another has replaced it, for readers that listed it.
  std::chrono::milliseconds grace_period = std::chrono::minutes(10);

  /// Read each pack in full to find damage. Otherwise an update repairs only the damage that it
  /// meets.
  bool check_packs = true;
  /// Hash even the files that look unchanged, for storage whose listings can miss a change.
  bool rehash_files = false;
  /// Leave nothing that came from files or indexes that are gone. This rewrites even a large pack
  /// for the sake of one file, and grants no grace period.
  bool purge = false;

  /// Roughly how much data is indexed between two commits. 0 means 256 MiB for each thread, up to
  /// `memory_bytes`.
  int64_t commit_bytes = 0;
  /// Merging makes no pack larger than this.
  int64_t max_pack_bytes = int64_t{16} << 30;

  /// Receives progress from any thread, one call at a time. It may be empty.
  std::function<void(const UpdateProgress&)> on_progress;
  /// These give the time in milliseconds since 1970, and random bits for ids. If they are empty,
  /// the system's are used.
  std::function<int64_t()> clock;
  std::function<uint64_t()> random;
};

struct UpdateSummary {
  int64_t files_indexed = 0;
  int64_t rows_indexed = 0;
  /// Files that were copied or touched, and were recognised by their path and content.
  int64_t files_adopted = 0;
  /// Files that are gone or changed, and were taken out of the packs.
  int64_t files_forgotten = 0;
  /// This and the next two count only packs that readers see.
  int64_t packs_written = 0;
  /// Packs that a newly written one replaced.
  int64_t packs_merged = 0;
  int64_t packs_removed = 0;

  /// Whether everything in the folder came from the listed files.
  bool knows_only_listed = false;
  /// The notices of purges that lay in the folder when the update ended; see AnnouncePurge.
  std::vector<std::string> purge_notices;

  /// Adds the counts of another folder's update.
  UpdateSummary& operator+=(const UpdateSummary& other);
};

/// Stores the definitions of `indexes`, which the caller has checked against the data.
/// UpdateIndexes then builds them all in one pass. An identical index that exists already is
/// skipped, so an interrupted command can run again. If a name belongs to another index, the error
/// IsAlreadyExists.
arrow::Status AddIndexes(const IndexLocation& location, std::vector<StoredIndex> indexes,
                         const ReadContext& context, const UpdateOptions& options = {});

/// Drops an index, and removes the packs that held nothing else. If the name is unknown, the error
/// IsKeyError.
arrow::Status DropIndex(const IndexLocation& location, std::string_view name,
                        const ReadContext& context);

/// Brings every index up to date with `data`, and merges and removes packs as needed.
arrow::Result<UpdateSummary> UpdateIndexes(const IndexLocation& location, const IndexedData& data,
                                           const ReadContext& context,
                                           const UpdateOptions& options = {});

/// Tells running updates that a purge has begun, on storage that has no locks. It writes a notice
/// in place of earlier ones. A running update may still commit what it read from files that are
/// gone. So if it ends with a notice that was not there when it listed the data, it must list again
/// and purge.
arrow::Status AnnouncePurge(const IndexLocation& location, const ReadContext& context);

/// Returns the indexes that an encoded task builds or merges.
arrow::Result<std::vector<StoredIndex>> IndexesOfTask(std::string_view payload);

/// Runs one task of an update that another process leads, and returns the reply. `data` has those
/// of the task's files that have not changed since they were listed.
arrow::Result<std::string> RunEncodedTask(const IndexLocation& location, const IndexedData& data,
                                          std::string_view payload, const ReadContext& context,
                                          const UpdateOptions& options = {});

/// Checks every checksum, the content of each file that looks unchanged, and that each index holds
/// the values of those files' rows. Returns a sentence for each problem. A file that has not been
/// indexed yet is not a problem.
arrow::Result<std::vector<std::string>> VerifyIndexes(const IndexLocation& location,
                                                      const IndexedData& data,
                                                      const ReadContext& context,
                                                      const UpdateOptions& options = {});

}  // namespace hayfork
