// The second half of a read: streaming the rows that prune.h has chosen.

#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "core/scan/part_queue.h"
#include "hayfork/stats.h"

namespace hayfork {

class TableScan;

/// Starts to read `columns` of a plan's rows. `context` is null for a table in memory. Everything
/// that it counts, such as the requests of Prune, appears in the scan's statistics.
arrow::Result<std::shared_ptr<TableScan>> Scan(ScanPlan plan, std::vector<int> columns,
                                               std::shared_ptr<const ReadContext> context,
                                               ScanOptions options = {});

/// One read of one table. Several threads may share it, each with its own Position.
class TableScan {
 public:
  /// One thread's place in a scan. It must not outlive the scan.
  struct Position {
    /// The number of the part that the last rows came from. Parts are numbered in their order.
    size_t part = 0;
    std::unique_ptr<PartReader> reader;
    bool has_joined = false;
    bool has_part = false;
    /// The rank of the last row, if the rows come in the query's order.
    std::optional<Rank> last_rank;
  };

  /// Use Scan.
  TableScan(ScanPlan plan, std::vector<int> columns, std::shared_ptr<const ReadContext> context,
            ScanOptions options);

  /// Returns more rows of the position's part, or else of the next part that no thread has taken.
  /// Returns nothing at the end. Rows that fail the filter may be among them.
  arrow::Result<std::optional<ScannedRows>> Next(Position* position);
  /// Says that a thread will not call Next again. If it leaves a part unfinished, it has met the
  /// query's LIMIT or an error, so a scan for the first rows begins no further part.
  void Leave(const Position& position);

  const Table& table() const { return *plan_.table; }
  const ScanRequest& request() const { return request_; }
  size_t max_threads() const { return parts_->max_threads(); }
  const std::vector<IndexUse>& index_uses() const { return plan_.index_uses; }
  const std::string& ordered_by() const { return parts_->ordered_by(); }
  /// Whether a walk in the order of that index has been given up.
  bool gave_up_walk() const;
  /// What has been read so far.
  ScanStats stats() const;

 private:
  friend arrow::Result<std::shared_ptr<TableScan>> Scan(ScanPlan, std::vector<int>,
                                                        std::shared_ptr<const ReadContext>,
                                                        ScanOptions);

  arrow::Result<std::optional<PartQueue::Part>> TakePart(Position* position);
  void Stop();
  void NoteLastRow(const ScannedRows& scanned, Position* position) const;

  ScanPlan plan_;
  const std::shared_ptr<const ReadContext> context_;
  const ScanOptions options_;
  ScanRequest request_;

  mutable std::mutex mutex_;  // guards the rest
  std::unique_ptr<PartQueue> parts_;
  size_t threads_ = 0;
  /// How many threads have taken a part and not come back for another.
  size_t reading_ = 0;
  std::condition_variable progress_;
  ScanStats stats_;
};

/// Returns the statistics of a read that has read no rows yet. `context` may be null.
ScanStats UnreadStats(std::string name, const Table& table, const ReadContext* context);

}  // namespace hayfork
