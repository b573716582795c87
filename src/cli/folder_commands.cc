#include <atomic>

#include <fmt/ranges.h>

#include "cli/commands.h"
#include "cli/signals.h"
#include "cli/terminal.h"
#include "core/base/error.h"
#include "engine/folder_jobs.h"

namespace hayfork {

arrow::Status RunCheckCommand(const std::string& db) {
  // Warnings are not shown, since they would repeat the findings.
  ARROW_ASSIGN_OR_RAISE(
      const Database database,
      Database::Open({.path = db, .read_only = true, .on_progress = ShowProgress}));
  std::atomic<bool> cancelled = false;
  const ScopedInterruptAction cancel([&] { cancelled = true; });
  const auto checks = CheckDatabase(database, [&] { return cancelled.load(); });
  ClearProgress();
  ARROW_RETURN_NOT_OK(checks);

  std::vector<std::string> damaged;
  for (const auto& [table, rows, damage] : *checks) {
    for (const std::string& problem : damage.indexes) PrintWarning(problem);
    if (damage.data.empty()) {
      PrintNote(damage.indexes.empty()
                    ? fmt::format("{}: {} rows, sound", table, rows)
                    : fmt::format("{0}: {1} rows, sound; ALTER TABLE {0} UPDATE INDEXES mends its "
                                  "indexes",
                                  table, rows));
    }
    for (const std::string& problem : damage.data) {
      damaged.push_back(table.empty() ? problem : fmt::format("table \"{}\": {}", table, problem));
    }
  }
  if (damaged.empty()) return arrow::Status::OK();
  return Invalid("the database \"{}\" is damaged:\n  {}", db, fmt::join(damaged, "\n  "));
}

arrow::Status RunBackupCommand(const std::string& db, const std::string& target) {
  ARROW_ASSIGN_OR_RAISE(const Database database, OpenDatabase({.path = db, .read_only = true}));
  std::atomic<bool> cancelled = false;
  const ScopedInterruptAction cancel([&] { cancelled = true; });
  const arrow::Status status = BackUpDatabase(database, target, [&] { return cancelled.load(); });
  ClearProgress();
  return status;
}

}  // namespace hayfork
