#include "cli/index_watch.h"

#include <atomic>
#include <chrono>
#include <mutex>
#include <semaphore>
#include <set>
#include <string>
#include <utility>

#include "cli/signals.h"
#include "cli/terminal.h"
#include "core/indexing/file_indexes.h"
#include "engine/index_updates.h"
#include "sql/partition_conditions.h"

namespace hayfork {
namespace {

/// Prints a warning unless this round or the last has had it already. Any thread may call it.
class RoundWarnings {
 public:
  void Warn(const std::string& message) {
    const std::scoped_lock lock(mutex_);
    if (current_.insert(message).second && !last_.contains(message))
      PrintNote("warning: " + message);
  }
  void EndRound() {
    if (!current_.empty()) last_ = std::exchange(current_, {});
  }

 private:
  std::mutex mutex_;
  std::set<std::string> current_;
  std::set<std::string> last_;
};

}  // namespace

void PrintUpdate(const UpdateSummary& done, double elapsed_us) {
  PrintNote(fmt::format("indexed {} with {}, adopted {}, forgot {} and merged {} in {}",
                        CountOf(done.files_indexed, "file"), CountOf(done.rows_indexed, "row"),
                        CountOf(done.files_adopted, "file"), CountOf(done.files_forgotten, "file"),
                        CountOf(done.packs_merged, "pack"), FormatDuration(elapsed_us)));
}

arrow::Status WatchFiles(const Database& database, const IndexCommand& command) {
  FileStore& files = FileStoreOf(database);
  // Another program may still be writing a file, so an unreadable one is not an error.
  const FileSource source{
      .paths = {command.path}, .index_dir = command.index_dir, .skip_unreadable = true};
  PartitionMatcher partitions;
  if (!command.where.empty()) {
    ARROW_ASSIGN_OR_RAISE(partitions, ParsePartitionCondition(command.where));
  }
  ARROW_ASSIGN_OR_RAISE(const int64_t memory_bytes, ParseIndexMemory(database, command.memory));

  std::atomic<bool> stopped = false;
  std::counting_semaphore<> wake(0);
  const ScopedInterruptAction stop([&] {
    stopped = true;
    wake.release();
  });
  RoundWarnings warnings;
  IoCounters counters;
  const ReadContext context{counters, files.cache(),
                            [&](const std::string& message) { warnings.Warn(message); },
                            [&] { return stopped.load(); }};
  FileIndexes indexes(
      files, source,
      {.memory_bytes = memory_bytes, .rehash_files = command.rehash, .purge = command.purge},
      context);
  indexes.ChoosePartitions(std::move(partitions));
  for (bool first = true;; first = false) {
    const Stopwatch started;
    const arrow::Result<UpdateSummary> done = indexes.Update();
    if (stopped) return arrow::Status::OK();
    if (!done.ok()) {
      if (first && !IsChangedFile(done.status())) return done.status();
      warnings.Warn(done.status().message() + "; trying again");
    } else if (first || done->files_indexed + done->files_adopted + done->files_forgotten > 0) {
      PrintUpdate(*done, started.elapsed_us());
    }
    warnings.EndRound();
    const std::chrono::duration<double> interval(command.interval_seconds);
    if (wake.try_acquire_for(std::chrono::ceil<std::chrono::milliseconds>(interval)))
      return arrow::Status::OK();
  }
}

}  // namespace hayfork
