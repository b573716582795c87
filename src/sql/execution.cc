#include "sql/execution.h"

#include "base/names.h"
#include "sql/catalog_tables.h"
#include "sql/parse/ast.h"
#include "table/memory/memory_table.h"

namespace hayfork {

arrow::Result<std::optional<Source>> Execution::Resolve(const TableName& name) {
  if (const CatalogEntry* entry = catalog_->Find(name)) {
    return Source{entry->name.ToString(), entry->table, entry->view_query};
  }
  if (!SameName(name.schema, kInternalSchema)) return std::nullopt;
  const bool tables = SameName(name.name, "tables");
  if (!tables && !SameName(name.name, "columns")) return input_;
  ARROW_ASSIGN_OR_RAISE(const auto rows, tables ? InformationSchemaTables(*catalog_)
                                                : InformationSchemaColumns(*catalog_));
  ARROW_ASSIGN_OR_RAISE(auto table, MemoryTableOf(*rows));
  return Source{"information_schema." + AsciiLower(name.name), std::move(table)};
}

void Execution::Bound(std::shared_ptr<const BoundScan> scan) {
  const std::scoped_lock lock(mutex_);
  bound_.push_back(std::move(scan));
}

std::vector<std::shared_ptr<const BoundScan>> Execution::bound_scans() const {
  const std::scoped_lock lock(mutex_);
  return bound_;
}

arrow::Result<std::shared_ptr<TableScan>> Execution::StartScan(const BoundScan& bound) {
  ARROW_ASSIGN_OR_RAISE(auto scan, TableScan::Plan(bound.source.name, bound.source.table,
                                                   bound.filter, settings_.scan));
  const std::scoped_lock lock(mutex_);
  scans_.push_back(scan);
  return scan;
}

std::vector<std::shared_ptr<TableScan>> Execution::scans() const {
  const std::scoped_lock lock(mutex_);
  return scans_;
}

Stats Execution::stats() const {
  Stats stats{.elapsed_us = started_.elapsed_us()};
  for (const auto& scan : scans()) stats.scans.push_back(scan->stats());
  return stats;
}

}  // namespace hayfork
