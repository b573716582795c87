#include "engine/folder_jobs.h"

#include "catalog/database_folder.h"
#include "engine/internals.h"
#include "sql/run/change_table.h"

namespace hayfork {

arrow::Result<std::vector<TableCheck>> CheckDatabase(const Database& database,
                                                     const std::function<bool()>& cancelled) {
  Engine& engine = *Internals::EngineOf(database);
  const auto catalog = engine.catalog.Pin();
  std::vector<TableCheck> checks;
  for (const auto& [key, status] : catalog->unreadable) {
    checks.push_back({.damage = {.data = {status.message()}}});
  }
  for (const auto& [key, entry] : catalog->entries) {
    if (entry->durable() == nullptr) continue;
    WriteContext context = ContextToWrite(engine, Execution(), entry->name);
    context.io = engine.files->NewContext(cancelled);
    ARROW_ASSIGN_OR_RAISE(Damage damage, AtTable(entry->name, entry->durable()->Check(context)));
    checks.push_back({entry->name.ToString(), entry->table()->live_rows(), std::move(damage)});
  }
  return checks;
}

arrow::Status BackUpDatabase(const Database& database, const std::string& target,
                             const std::function<bool()>& cancelled) {
  Engine& engine = *Internals::EngineOf(database);
  const TableName name{.name = engine.options.path};
  WriteContext context = ContextToWrite(engine, Execution(), name);
  context.io = engine.files->NewContext(cancelled);
  return engine.catalog.folder()->CopyTo(target, *engine.catalog.Pin(), context);
}

}  // namespace hayfork
