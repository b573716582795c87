// The costly steps of an update, which are called tasks. A task needs only its own files or packs,
// so any process can run it.

#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <arrow/status.h>

#include "core/index/pack/update/job.h"
#include "core/index/pack/update/listing.h"

namespace hayfork::packs {

struct SurveyedPack;

/// A task hashes some files, builds one pack of some files, or merges some packs into one.
struct IndexTask {
  enum Kind : uint8_t { kHash, kIndex, kMerge };

  Kind kind = kHash;
  /// The files to hash or index, as ascending positions in the listing.
  std::vector<size_t> files;
  /// The packs to merge, each of which has all of `indexes`. A single pack is rewritten.
  std::vector<const SurveyedPack*> packs;
  std::vector<const LiveIndex*> indexes;
  /// The result must be merged again before readers see it.
  bool makes_draft = false;
  /// The size of all the table's files, of which a worker lists only some.
  int64_t table_bytes = 0;
};

/// The outcome of a task.
struct TaskReport {
  struct File {
    size_t place = 0;
    FileContent content;
    int64_t rows = 0;
  };

  arrow::Status status;
  /// The files that were hashed, or that are in the new pack.
  std::vector<File> files;
  /// The positions of files that have changed since they were listed.
  std::vector<size_t> changed;
  /// The path of each damaged input of a merge, and the warning for it. Such a merge writes
  /// nothing.
  std::vector<std::pair<std::string, std::string>> damaged;
  /// The id of the pack that the task committed, if any. Each attempt draws its own id, so a task
  /// that runs twice only leaves one pack too many.
  std::string pack_id;
};

/// Runs a task in this process.
TaskReport RunIndexTask(Job& job, const DataListing& listing, const IndexTask& task);

/// These carry a task to another process of the same release, which calls RunEncodedTask
/// (maintenance.h), and its report back. They are defined in task_encoding.cc.
EncodedTask EncodeTask(const IndexTask& task, const DataListing& listing);
arrow::Result<TaskReport> DecodeReport(std::string_view reply, const DataListing& listing);

/// Runs an update's tasks, either here and one after another, or all at once on
/// IndexedData::workers.
class TaskRunner {
 public:
  using Listener = std::function<arrow::Status(const IndexTask&, const TaskReport&)>;

  TaskRunner(Job& job, const DataListing& listing) : job_(job), listing_(listing) {}

  /// Divides files into batches of about equal bytes, so that each worker gets as many batches.
  std::vector<std::vector<size_t>> Divide(std::span<const size_t> places) const;
  bool has_workers() const { return static_cast<bool>(listing_.data().workers.run); }
  int64_t BytesOf(std::span<const size_t> places) const;

  /// Runs the tasks and gives each report to `on_report`, even a report of a failure. It fails if a
  /// task or `on_report` does.
  arrow::Status Run(std::span<const IndexTask> tasks, const Listener& on_report) const;

 private:
  Job& job_;
  const DataListing& listing_;
};

}  // namespace hayfork::packs
