#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "core/scan/first_rows.h"
#include "core/scan/prune.h"

namespace hayfork {

/// Decides whether a scan may go on to read these rows. The context is null for a table in memory.
using RowAdmitter = std::function<arrow::Status(const RowSet&, const ReadContext*)>;

struct ScanOptions {
  /// The table's name in the scan's statistics.
  std::string name;
  /// If there are any, the scan may change the order of the rows, and end early. It reads the rows
  /// that any of them needs, and no row twice.
  std::vector<std::shared_ptr<FirstRows>> first_rows;
  /// If set, it is asked once for all rows, or with `first_rows` for a few fragments at a time.
  RowAdmitter admit;
  /// As in ScanRequest.
  bool short_decimals = false;
};

/// Whether a scan for the first rows may be able to stop early, if this is the first sort key.
bool CanStopEarly(const Table& table, const SortKey& key);

/// Cuts a plan into parts, each of which one thread reads, and chooses their order. TableScan holds
/// its lock for every call but Read.
class PartQueue {
 public:
  struct Part {
    /// Counts the parts from 0, in the order in which they are taken.
    size_t number = 0;
    /// Null in a table that is read by key.
    const RowSet* rows = nullptr;
  };

  /// All arguments must outlive the queue.
  static arrow::Result<std::unique_ptr<PartQueue>> Make(ScanPlan& plan, const ScanOptions& options,
                                                        ScanRequest& request);
  virtual ~PartQueue() = default;

  /// Returns the next part, or nothing at the end. `all_observed` says that the query has seen the
  /// rows of all earlier parts.
  virtual arrow::Result<std::optional<Part>> Take(bool all_observed) = 0;
  virtual std::unique_ptr<PartReader> Read(Part part, const ScanRequest& request) const = 0;
  /// Drops the parts that no thread has taken yet.
  virtual void Stop() = 0;
  /// Whether one more thread should start, when `threads` have joined and read `rows_read` rows. A
  /// search for the first rows often ends within a few fragments, so threads join it one by one.
  virtual bool WantsThread(size_t threads, int64_t rows_read) const = 0;
  /// Whether the parts that were taken should be finished before another is taken, because their
  /// rows decide how the search goes on.
  virtual bool AwaitsRows() const { return false; }

  /// How many threads the parts can keep busy.
  size_t max_threads() const { return max_threads_; }
  /// The name of the index that orders the parts, or "".
  const std::string& ordered_by() const { return ordered_by_; }
  /// Whether a walk in the order of that index has been given up.
  bool gave_up_walk() const { return gave_up_walk_; }

 protected:
  size_t max_threads_ = 1;
  std::string ordered_by_;
  bool gave_up_walk_ = false;
};

}  // namespace hayfork
