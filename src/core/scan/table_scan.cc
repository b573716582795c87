#include "core/scan/table_scan.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include <arrow/record_batch.h>

#include "core/storage/read_context.h"

namespace hayfork {
namespace {

/// A thread that the parts do not want yet joins after this long anyway, since the scan is slow.
constexpr std::chrono::milliseconds kLongestWait{50};
/// A thread waits at most this long for the rows of others, in case those are not running.
constexpr std::chrono::seconds kLongestWaitForRows{1};

void CountRequests(const ReadContext* context, ScanStats* stats) {
  if (context == nullptr) return;
  stats->bytes_read = context->counters.bytes_read;
  stats->requests = context->counters.requests;
}

}  // namespace

arrow::Result<std::shared_ptr<TableScan>> Scan(ScanPlan plan, std::vector<int> columns,
                                               std::shared_ptr<const ReadContext> context,
                                               ScanOptions options) {
  auto scan = std::make_shared<TableScan>(std::move(plan), std::move(columns), std::move(context),
                                          std::move(options));
  ARROW_ASSIGN_OR_RAISE(scan->parts_, PartQueue::Make(scan->plan_, scan->options_, scan->request_));
  std::vector<std::string>& used = scan->stats_.indexes;
  for (const IndexUse& use : scan->index_uses()) {
    if (use.rows_kept) used.push_back(use.name);
  }
  const std::string& ordering = scan->ordered_by();
  if (!ordering.empty() && std::ranges::count(used, ordering) == 0) used.push_back(ordering);
  return scan;
}

TableScan::TableScan(ScanPlan plan, std::vector<int> columns,
                     std::shared_ptr<const ReadContext> context, ScanOptions options)
    : plan_(std::move(plan)),
      context_(std::move(context)),
      options_(std::move(options)),
      request_{.columns = std::move(columns),
               .filter = *plan_.matcher,
               .context = context_.get(),
               .short_decimals = options_.short_decimals},
      stats_(UnreadStats(options_.name, table(), nullptr)) {}

arrow::Result<std::optional<ScannedRows>> TableScan::Next(Position* position) {
  while (true) {
    if (position->last_rank && !options_.first_rows.front()->cutoff().Wants(*position->last_rank)) {
      Stop();
      return std::nullopt;
    }
    if (!position->reader) {
      ARROW_ASSIGN_OR_RAISE(const std::optional<PartQueue::Part> part, TakePart(position));
      if (!part) return std::nullopt;
      position->part = part->number;
      position->reader = parts_->Read(*part, request_);
    }
    ARROW_ASSIGN_OR_RAISE(std::optional<ScannedRows> scanned, position->reader->Next());
    if (scanned) {
      const std::scoped_lock lock(mutex_);
      stats_.rows_read += scanned->rows_read;
      stats_.fragments_read += scanned->fragments_read;
      if (plan_.key_ranges && !ordered_by().empty()) {
        NoteLastRow(*scanned, position);
        if (parts_->WantsThread(threads_, stats_.rows_read)) progress_.notify_all();
      }
      return scanned;
    }
    position->reader.reset();
  }
}

arrow::Result<std::optional<PartQueue::Part>> TableScan::TakePart(Position* position) {
  std::unique_lock lock(mutex_);
  if (!std::exchange(position->has_joined, true) && threads_++ > 0) {
    progress_.wait_for(lock, kLongestWait, [this, joined = threads_] {
      return parts_->WantsThread(joined, stats_.rows_read);
    });
  }
  if (std::exchange(position->has_part, false)) --reading_;
  progress_.wait_for(lock, kLongestWaitForRows,
                     [this] { return reading_ == 0 || !parts_->AwaitsRows(); });
  // What Take does may be what other threads wait for. They look once the lock is released.
  progress_.notify_all();
  ARROW_ASSIGN_OR_RAISE(const std::optional<PartQueue::Part> part, parts_->Take(reading_ == 0));
  position->has_part = part.has_value();
  if (part) ++reading_;
  return part;
}

void TableScan::Leave(const Position& position) {
  if (position.reader && !options_.first_rows.empty()) Stop();
}

void TableScan::Stop() {
  const std::scoped_lock lock(mutex_);
  parts_->Stop();
  progress_.notify_all();
}

void TableScan::NoteLastRow(const ScannedRows& scanned, Position* position) const {
  if (scanned.batches.empty()) return;
  const SortKey& key = options_.first_rows.front()->order().front();
  const auto place = std::ranges::find(request_.columns, key.field.column);
  if (place == request_.columns.end()) return;
  const arrow::RecordBatch& batch = *scanned.batches.back();
  const ColumnView values(*batch.column_data()[place - request_.columns.begin()]);
  const int64_t row = batch.num_rows() - 1;
  // Backwards, NULL is read first. If it ranks last, it tells nothing of the rows that follow.
  if (values.IsNull(row) && key.descending && !key.nulls_first) return;
  KeyBuffer buffer;
  position->last_rank =
      values.IsNull(row) ? RankOf(key, std::nullopt) : RankOf(key, values.KeyAt(row, buffer));
}

bool TableScan::gave_up_walk() const {
  const std::scoped_lock lock(mutex_);
  return parts_->gave_up_walk();
}

ScanStats TableScan::stats() const {
  const std::scoped_lock lock(mutex_);
  ScanStats stats = stats_;
  CountRequests(context_.get(), &stats);
  return stats;
}

ScanStats UnreadStats(std::string name, const Table& table, const ReadContext* context) {
  ScanStats stats{
      .table = std::move(name), .fragments = table.fragment_count(), .rows = table.live_rows()};
  CountRequests(context, &stats);
  return stats;
}

}  // namespace hayfork
