#include "sql/scan_registry.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/scan/hex_ids.h"
#include "sql/scan_limit.h"

namespace hayfork {

int64_t ScanRegistry::AddKeys(arrow::RecordBatchVector keys) {
  const std::scoped_lock lock(mutex_);
  keys_.push_back(std::move(keys));
  return std::ssize(keys_) - 1;
}

std::optional<arrow::RecordBatchVector> ScanRegistry::keys(int64_t number) const {
  const std::scoped_lock lock(mutex_);
  return number >= 0 && number < std::ssize(keys_) ? std::optional(keys_[number]) : std::nullopt;
}

void ScanRegistry::Add(std::shared_ptr<const BoundScan> scan) {
  const std::scoped_lock lock(mutex_);
  unstarted_.push_back(std::move(scan));
}

arrow::Status ScanRegistry::ListFiles() {
  struct Filters {
    /// Of the scans that may yet start.
    std::vector<Predicate> planned;
    /// Of scans in plans that DuckDB has dropped, such as that of an EXPLAIN.
    std::vector<Predicate> dropped;
  };
  std::map<const Snapshot*, Filters> snapshots;
  const std::vector<std::shared_ptr<const BoundScan>> scans = unstarted();
  for (const auto& scan : scans) {
    if (!scan->source.snapshot) continue;
    Filters& filters = snapshots[scan->source.snapshot.get()];
    if (!scan->plan.expired()) {
      filters.planned.push_back(scan->listing_filter.value_or(Predicate::True()));
    } else if (scan->listing_filter) {
      filters.dropped.push_back(*scan->listing_filter);
    }
  }
  for (auto& [snapshot, filters] : snapshots) {
    // Where no scan is left, the listing serves only to confirm the columns, and any will do.
    if (filters.planned.empty() && sources_.IsListed(*snapshot)) continue;
    std::vector<Predicate>& wanted = filters.planned.empty() ? filters.dropped : filters.planned;
    const Predicate any = wanted.empty() ? Predicate::True() : Predicate::Or(std::move(wanted));
    ARROW_RETURN_NOT_OK(sources_.ListFiles(*snapshot, any));
  }
  return arrow::Status::OK();
}

arrow::Result<std::shared_ptr<TableScan>> ScanRegistry::Start(const BoundScan& bound,
                                                              std::vector<int> columns) {
  // If the statement has to start over, that must show before any scan gives a row.
  ARROW_RETURN_NOT_OK(ListFiles());
  std::optional<BoundScan> listed;
  if (bound.source.snapshot) {
    ARROW_ASSIGN_OR_RAISE(listed.emplace(BoundScan{bound.source, bound.filter}).source.table,
                          sources_.ListFiles(*bound.source.snapshot,
                                             bound.listing_filter.value_or(Predicate::True())));
  }
  ARROW_ASSIGN_OR_RAISE(auto scan, StartListed(listed ? *listed : bound, std::move(columns)));
  const std::scoped_lock lock(mutex_);
  std::erase_if(unstarted_, [&](const auto& each) { return each.get() == &bound; });
  if (!bound.source.name.empty()) started_.push_back(scan);
  return scan;
}

arrow::Result<std::shared_ptr<TableScan>> ScanRegistry::StartListed(const BoundScan& bound,
                                                                    std::vector<int> columns) {
  const Source& source = bound.source;
  const ScanSettings& settings = statement_.settings().scan;
  if (statement_.files() != nullptr) {
    const auto context = statement_.NewContext();
    const auto mistake = FindHexMistake(*source.table, bound.filter.predicate, context.get());
    if (mistake) context->Warn(*mistake);
  }
  ScanOptions options{.name = source.name};
  if (source.first_rows) options.first_rows = {source.first_rows};
  if (settings.max_scan_bytes > 0) {
    const std::scoped_lock lock(mutex_);
    if (!scanned_bytes_) scanned_bytes_ = std::make_shared<std::atomic<int64_t>>(0);
    options.admit = LimitScan(bound, columns, settings.max_scan_bytes, scanned_bytes_);
  }
  std::shared_ptr<const ReadContext> context = sources_.ContextFor(*source.table);
  ARROW_ASSIGN_OR_RAISE(ScanPlan plan, Prune(source.table, bound.filter, settings, context.get()));
  if (source.rows) plan.rows = plan.rows.Intersect(*source.rows);
  return Scan(std::move(plan), std::move(columns), std::move(context), std::move(options));
}

std::vector<std::shared_ptr<const BoundScan>> ScanRegistry::unstarted() const {
  const std::scoped_lock lock(mutex_);
  return unstarted_;
}

std::vector<std::shared_ptr<TableScan>> ScanRegistry::started() const {
  const std::scoped_lock lock(mutex_);
  return started_;
}

}  // namespace hayfork
