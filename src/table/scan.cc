#include "table/scan.h"

#include <algorithm>
#include <utility>

namespace hayfork {
namespace {

bool IsFiltered(const IndexDefinition& index, const ScanFilter& filter) {
  return std::ranges::find_first_of(index.fields, filter.fields) != index.fields.end();
}

}  // namespace

ProbeLimits ScanSettings::LimitsFor(const Table& table) const {
  if (force_indexes) return {};
  // Fetching a row by number costs about as much as scanning past a hundred.
  return {.min_table_rows = hash_index_min_rows,
          .max_rows = std::max<int64_t>(2048, table.row_limit() / 128)};
}

arrow::Result<std::shared_ptr<TableScan>> TableScan::Plan(std::string name,
                                                          std::shared_ptr<const Table> table,
                                                          const ScanFilter& filter,
                                                          const ScanSettings& settings) {
  Pruning pruning{RowSet({0, table->row_limit()})};
  if (settings.use_indexes) {
    ARROW_ASSIGN_OR_RAISE(pruning, Prune(filter.predicate, table->indexes(), table->row_limit(),
                                         settings.LimitsFor(*table)));
  }
  auto scan = std::make_shared<TableScan>();
  scan->stats_ = UnreadStats(std::move(name), *table);
  for (const TableIndex& index : table->indexes()) {
    const auto use = std::ranges::find(pruning.uses, index.definition->name, &IndexUse::name);
    if (use != pruning.uses.end()) {
      if (use->rows_kept) scan->stats_.indexes.push_back(use->name);
      scan->uses_.push_back(*use);
    } else if (IsFiltered(*index.definition, filter)) {
      scan->uses_.push_back({.name = index.definition->name,
                             .reason = settings.use_indexes
                                           ? "the filter tests an expression that it cannot judge"
                                           : "use_indexes is off"});
    }
  }
  scan->parts_ = table->Split(pruning.rows);
  scan->table_ = std::move(table);
  return scan;
}

arrow::Result<ScannedRows> TableScan::Read(size_t part, std::span<const int> columns) {
  ARROW_ASSIGN_OR_RAISE(ScannedRows scanned, table_->Scan(parts_[part], columns));
  const int64_t rows = scanned.rows.CountRows();
  const std::scoped_lock lock(mutex_);
  AddCost(scanned.cost, rows, &stats_);
  return scanned;
}

ScanStats TableScan::stats() const {
  const std::scoped_lock lock(mutex_);
  return stats_;
}

ScanStats UnreadStats(std::string name, const Table& table) {
  return {.table = std::move(name), .fragments = table.fragment_count(), .rows = table.live_rows()};
}

void AddCost(const ReadCost& cost, int64_t rows, ScanStats* stats) {
  stats->rows_read += rows;
  stats->fragments_read += cost.fragments;
  stats->bytes_read += cost.bytes;
  stats->requests += cost.requests;
}

}  // namespace hayfork
