// Changing and checking a folder of indexes. Nothing in it is ever changed in place, so any of
// these may be interrupted, or run beside readers and beside each other.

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

/// Where indexes lie. The folder need not exist yet.
struct IndexLocation {
  std::shared_ptr<FileSystem> storage;
  std::string folder;
};

/// A step of an update, for RunUpdateTask.
struct EncodedTask {
  /// The data files that it reads.
  std::vector<FileInfo> files;
  std::string payload;
};

/// Other processes, which reach the same storage.
struct UpdateWorkers {
  /// Has each task run at least once, and returns a reply for each. Empty if there are none.
  std::function<arrow::Result<std::vector<std::string>>(std::span<const EncodedTask>)> run;
  int count = 1;
};

/// What they are indexes of.
struct IndexedData {
  /// The folder, or the one file. Packs know files by their paths from here.
  std::string root;
  /// All that lie under it, in any order: one that is left out is forgotten.
  std::span<const FileInfo> files;
  PackSource& source;
  /// The index folder, by path, as it was before `files` were listed. Other packs may know newer
  /// files, and are left alone. When null, the update's own first listing stands in.
  const std::vector<FileInfo>* folder_before = nullptr;
  /// For a listing of only some folders: whether it would show a file with this path from the root.
  /// What the packs know of other files stays as it is. Empty for a whole listing.
  std::function<bool(std::string_view)> was_looked_for;
  /// With these, an update asks `source` only to define indexes, and merges nothing itself.
  UpdateWorkers workers;
};

struct UpdateProgress {
  enum Stage : uint8_t { kChecking, kHashing, kIndexing, kMerging };

  Stage stage = kIndexing;
  int64_t done_bytes = 0;
  int64_t total_bytes = 0;
};

struct UpdateOptions {
  /// Apart from the listing, and from what the source holds for each thread.
  int64_t memory_bytes = int64_t{1} << 30;
  /// 0 for all cores. No more are used than one for each 32 MiB of memory.
  int threads = 0;
  /// How long a pack stays after another has replaced it, for readers that listed it.
  std::chrono::milliseconds grace_period = std::chrono::minutes(10);

  /// Read all of each pack to find damage. Without this, only damage that the update meets is
  /// mended.
  bool check_packs = true;
  /// Hash even the files that look unchanged, for storage whose listings can miss a change.
  bool rehash_files = false;
  /// Leave nothing that came from files or indexes that are gone: rewrite even a large pack for one
  /// file's sake, and grant no grace period.
  bool purge = false;

  /// About how much data is indexed between two commits. 0 for 256 MiB a thread, up to
  /// `memory_bytes`.
  int64_t commit_bytes = 0;
  /// Merging makes no pack larger than this.
  int64_t max_pack_bytes = int64_t{16} << 30;

  /// Called from any thread, one call at a time. May be empty.
  std::function<void(const UpdateProgress&)> on_progress;
  /// Milliseconds since 1970, and random bits for ids. Empty for the system's.
  std::function<int64_t()> clock;
  std::function<uint64_t()> random;
};

struct UpdateSummary {
  int64_t files_indexed = 0;
  int64_t rows_indexed = 0;
  /// Copied or touched, and recognised by their path and content.
  int64_t files_adopted = 0;
  /// Gone or changed, and taken out of the packs.
  int64_t files_forgotten = 0;
  /// This and the next two count only packs that readers see.
  int64_t packs_written = 0;
  /// Replaced by one of those written.
  int64_t packs_merged = 0;
  int64_t packs_removed = 0;

  /// The folder holds nothing that came from other files than those listed.
  bool knows_only_listed = false;
  /// The notices of purges that lay in the folder when the update ended; see AnnouncePurge.
  std::vector<std::string> purge_notices;

  /// Adds the counts of another folder's update.
  UpdateSummary& operator+=(const UpdateSummary& other);
};

/// Records `indexes`, which the caller has checked against the data; UpdateIndexes builds them, all
/// in one pass. One that exists already, just so, is passed over, so that an interrupted command
/// can be run again. A name that stands for another index is an error that IsAlreadyExists.
arrow::Status AddIndexes(const IndexLocation& location, std::vector<StoredIndex> indexes,
                         const ReadContext& context, const UpdateOptions& options = {});

/// Also removes the packs that held nothing else. An unknown name is an error that IsKeyError.
arrow::Status DropIndex(const IndexLocation& location, std::string_view name,
                        const ReadContext& context);

/// Brings every index up to date with `data`, and tidies the packs.
arrow::Result<UpdateSummary> UpdateIndexes(const IndexLocation& location, const IndexedData& data,
                                           const ReadContext& context,
                                           const UpdateOptions& options = {});

/// Leaves a notice in the folder, in place of earlier ones, for storage that has no locks. An
/// update that is running may yet commit what it read of files that are gone. If it ends with a
/// notice that was not there when it listed the data, it has to list again and purge.
arrow::Status AnnouncePurge(const IndexLocation& location, const ReadContext& context);

/// Those that a task builds or merges.
arrow::Result<std::vector<StoredIndex>> IndexesOfTask(std::string_view payload);

/// Does one task of an update that runs elsewhere, and returns the reply. `data` has those of the
/// task's files that are still as it lists them.
arrow::Result<std::string> RunEncodedTask(const IndexLocation& location, const IndexedData& data,
                                          std::string_view payload, const ReadContext& context,
                                          const UpdateOptions& options = {});

/// Checks every checksum, the content of each file that looks unchanged, and that each index holds
/// the values of those files' rows. Returns a sentence for each problem. A file that is merely not
/// indexed yet is none.
arrow::Result<std::vector<std::string>> VerifyIndexes(const IndexLocation& location,
                                                      const IndexedData& data,
                                                      const ReadContext& context,
                                                      const UpdateOptions& options = {});

}  // namespace hayfork
