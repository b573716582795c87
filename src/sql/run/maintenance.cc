#include "sql/run/maintenance.h"

#include <fmt/ranges.h>

#include "sql/run/change_table.h"
#include "stores/durable_table.h"

namespace hayfork {
namespace {

arrow::Status NothingStored() {
  return Invalid("it lies in memory, where each write keeps its indexes current");
}

}  // namespace

arrow::Status CompactTable(Engine& engine, Execution& execution, const TableName& name) {
  if (execution.sources().FindFiles(name)) {
    return Invalid("cannot compact \"{}\": files are only ever read", name.ToString());
  }
  return ChangeTable(
      engine, execution, name, [](const WritableTable& table, const WriteContext& context) {
        if (table.durable() != nullptr && !table.durable()->home()->database().may_remove()) {
          context.io->Warn(
              "the database is open read-only elsewhere, so the old files stay; compact again once "
              "it "
              "is not");
        }
        return table.Compact(context);
      });
}

arrow::Status RebuildTableIndexes(Engine& engine, Execution& execution, const TableName& name) {
  return ChangeTable(engine, execution, name,
                     [](const WritableTable& table,
                        const WriteContext& context) -> arrow::Result<WritableTablePtr> {
                       if (table.durable() == nullptr) return NothingStored();
                       return table.durable()->RebuildIndexes(context);
                     });
}

arrow::Status VerifyTable(Engine& engine, const Execution& execution, const TableName& name) {
  ARROW_ASSIGN_OR_RAISE(const CatalogEntry* entry, execution.catalog().GetTable(name));
  if (entry->durable() == nullptr) return AtTable(name, NothingStored());
  ARROW_ASSIGN_OR_RAISE(
      const Damage damage,
      AtTable(name, entry->durable()->Check(ContextToWrite(engine, execution, name))));
  if (!damage.data.empty()) {
    return AtTable(name, Invalid("its rows are damaged:\n  {}", fmt::join(damage.data, "\n  ")));
  }
  if (damage.indexes.empty()) return arrow::Status::OK();
  return AtTable(name, Invalid("its indexes are not sound; UPDATE INDEXES mends them:\n  {}",
                               fmt::join(damage.indexes, "\n  ")));
}

}  // namespace hayfork
