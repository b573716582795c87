#include "sql/scan_registry.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/scan/hex_ids.h"
#include "sql/scan_limit.h"

namespace hayfork {

namespace {

/// How many rows a key or a search text is taken to match where no index can be asked yet.
constexpr int64_t kGuessedRowsPerKey = 100;

int64_t GuessRows(const Predicate& relaxed, const TableDefinition& table, int64_t all) {
  if (relaxed.kind == Predicate::kCondition) {
    const Condition& condition = relaxed.condition;
    const auto serves = [&](const auto& index) {
      return index->fields.front() == condition.field && index->kind->Serves(condition.test);
    };
    const bool searches =
        condition.test == Condition::kIn || condition.test == Condition::kContains;
    if (!searches || std::ranges::none_of(table.indexes, serves)) return all;
    return std::max<int64_t>(1, std::ssize(condition.keys)) * kGuessedRowsPerKey;
  }
  int64_t rows = relaxed.kind == Predicate::kAnd ? all : 0;
  for (const Predicate& child : relaxed.children) {
    const int64_t own = GuessRows(child, table, all);
    rows = std::min(relaxed.kind == Predicate::kAnd ? rows : rows + own,
                    relaxed.kind == Predicate::kAnd ? own : all);
  }
  return rows;
}

}  // namespace

void ScanRegistry::Add(std::shared_ptr<const BoundScan> scan) {
  const std::scoped_lock lock(mutex_);
  unstarted_.push_back(std::move(scan));
}

arrow::Status ScanRegistry::ListFiles(bool awaits_keys) {
  struct Filters {
    /// Of the scans that may yet start.
    std::vector<Predicate> planned;
    /// Of scans in plans that DuckDB has dropped, such as that of an EXPLAIN.
    std::vector<Predicate> dropped;
    bool has_join = false;
  };
  std::map<const Snapshot*, Filters> snapshots;
  const std::vector<std::shared_ptr<const BoundScan>> scans = unstarted();
  for (const auto& scan : scans) {
    if (!scan->source.snapshot) continue;
    Filters& filters = snapshots[scan->source.snapshot.get()];
    if (!scan->plan.expired()) {
      filters.planned.push_back(scan->filters ? scan->filters->files : Predicate::True());
      filters.has_join |= !scan->joins.empty();
    } else if (scan->filters) {
      filters.dropped.push_back(scan->filters->files);
    }
  }
  for (auto& [snapshot, filters] : snapshots) {
    // Where no scan is left, the listing serves only to confirm the columns, and any will do.
    if (filters.planned.empty() && sources_.IsListed(*snapshot)) continue;
    // Such a scan lists its files as it starts, which it may be doing now.
    if (filters.planned.size() == 1 && filters.has_join &&
        (awaits_keys || sources_.IsListed(*snapshot))) {
      continue;
    }
    std::vector<Predicate>& wanted = filters.planned.empty() ? filters.dropped : filters.planned;
    const Predicate any = wanted.empty() ? Predicate::True() : Predicate::Or(std::move(wanted));
    ARROW_RETURN_NOT_OK(sources_.ListFiles(*snapshot, any));
  }
  return arrow::Status::OK();
}

arrow::Result<int64_t> ScanRegistry::EstimateRows(const Source& source, const ScanFilter& filter) {
  if (!source.table) {
    return GuessRows(Relax(filter.predicate), source.definition(), source.estimated_rows());
  }
  // The scan takes this context over, and so reports these requests too.
  const auto context = sources_.ContextFor(*source.table, /*keep=*/true);
  ARROW_ASSIGN_OR_RAISE(const ScanPlan plan,
                        Prune(source.table, filter, statement_.settings().scan, context.get()));
  return plan.key_ranges ? plan.key_ranges->EstimateRows() : plan.rows.CountRows();
}

arrow::Result<std::shared_ptr<TableScan>> ScanRegistry::Start(const BoundScan& bound,
                                                              std::vector<int> columns) {
  // If the statement has to start over, that must show before it gives a row.
  ARROW_RETURN_NOT_OK(ListFiles(/*awaits_keys=*/true));
  TablePtr table = bound.source.table;
  if (!table) {
    ARROW_ASSIGN_OR_RAISE(table,
                          sources_.ListFiles(*bound.source.snapshot, bound.final_filters().files));
  }
  ARROW_ASSIGN_OR_RAISE(auto scan, StartListed(bound, std::move(table), std::move(columns)));
  const std::scoped_lock lock(mutex_);
  const auto own =
      std::ranges::find(unstarted_, &bound, [](const auto& each) { return each.get(); });
  // A recursive query starts its scans again in each round.
  const auto earlier =
      std::ranges::find(started_, &bound, [](auto& each) { return each.bound.get(); });
  if (!bound.source.name.empty()) {
    started_.push_back({own != unstarted_.end() ? *own : earlier->bound, scan});
  }
  if (own != unstarted_.end()) unstarted_.erase(own);
  return scan;
}

arrow::Result<std::shared_ptr<TableScan>> ScanRegistry::StartListed(const BoundScan& bound,
                                                                    TablePtr table,
                                                                    std::vector<int> columns) {
  const Source& source = bound.source;
  const ScanFilter& filter = bound.final_filters().rows;
  const ScanSettings& settings = statement_.settings().scan;
  if (statement_.files() != nullptr) {
    const auto context = statement_.NewContext();
    const auto mistake = FindHexMistake(*table, filter.predicate, context.get());
    if (mistake) context->Warn(*mistake);
  }
  ScanOptions options{.name = source.name, .first_rows = bound.first_rows, .short_decimals = true};
  if (settings.max_scan_bytes > 0) {
    std::string target = sources_.NameInSql(source);
    const std::scoped_lock lock(mutex_);
    if (!scanned_bytes_) scanned_bytes_ = std::make_shared<std::atomic<int64_t>>(0);
    options.admit = LimitScan(bound, table, std::move(target), columns, settings.max_scan_bytes,
                              scanned_bytes_);
  }
  std::shared_ptr<const ReadContext> context = sources_.ContextFor(*table);
  ARROW_ASSIGN_OR_RAISE(ScanPlan plan, Prune(std::move(table), filter, settings, context.get()));
  if (source.rows) plan.rows = plan.rows.Intersect(*source.rows);
  return Scan(std::move(plan), std::move(columns), std::move(context), std::move(options));
}

std::vector<std::shared_ptr<const BoundScan>> ScanRegistry::unstarted() const {
  const std::scoped_lock lock(mutex_);
  return unstarted_;
}

std::vector<StartedScan> ScanRegistry::started() const {
  const std::scoped_lock lock(mutex_);
  return started_;
}

}  // namespace hayfork
