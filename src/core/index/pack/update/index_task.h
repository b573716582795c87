// The costly steps of an update. Each needs only its own files or packs, so any process can do it.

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

struct IndexTask {
  enum Kind : uint8_t { kHash, kIndex, kMerge };

  Kind kind = kHash;
  /// To hash or index: their places in the listing, ascending.
  std::vector<size_t> files;
  /// To merge. Each has all of `indexes`. One alone is rewritten.
  std::vector<const SurveyedPack*> packs;
  std::vector<const LiveIndex*> indexes;
  /// The result must be merged again before readers see it.
  bool makes_draft = false;
};

/// What came of a chore.
struct TaskReport {
  struct File {
    size_t place = 0;
    FileContent content;
    int64_t rows = 0;
  };

  arrow::Status status;
  /// Those hashed, or in the new pack.
  std::vector<File> files;
  /// The places of files that are no longer as they were listed.
  std::vector<size_t> changed;
  /// The paths of a merge's inputs that are damaged, and why. It then has written nothing.
  std::vector<std::pair<std::string, std::string>> damaged;
  /// Of the pack that it committed, if any. Each attempt draws its own, so a chore that is done
  /// twice only leaves a pack too many.
  std::string pack_id;
};

/// `table_bytes` is the size of all the table's files, which `listing` need not have.
TaskReport RunIndexTask(Job& job, PackSource& source, const DataListing& listing,
                        int64_t table_bytes, const IndexTask& task);

/// Gets an update's chores done: here, one after the other, or all at once by IndexedData::workers.
class TaskRunner {
 public:
  using Listener = std::function<arrow::Status(const IndexTask&, const TaskReport&)>;

  TaskRunner(Job& job, const IndexedData& data, const DataListing& listing)
      : job_(job), data_(data), listing_(listing) {}

  /// Cuts files into runs of about equal bytes, as many for each worker.
  std::vector<std::vector<size_t>> Divide(std::span<const size_t> places) const;
  bool has_workers() const { return static_cast<bool>(data_.workers.run); }
  int64_t BytesOf(std::span<const size_t> places) const;

  /// `hear` gets each report, also one of a failure. Fails if it or a chore does.
  arrow::Status Run(std::span<const IndexTask> tasks, const Listener& on_report) const;

 private:
  Job& job_;
  const IndexedData& data_;
  const DataListing& listing_;
};

}  // namespace hayfork::packs
