#include "sql/run/index_files.h"

#include <algorithm>
#include <array>

#include <fmt/ranges.h>

#include "core/indexing/file_indexes.h"
#include "sql/partition_conditions.h"
#include "sql/run/statements.h"
#include "stores/durable_table.h"

namespace hayfork {
namespace {

constexpr size_t kMostProblemsShown = 20;

/// Runs `job` under the session's settings.
template <typename Job>
auto WithFileIndexes(Engine& engine, Execution& execution, const FileSource& written,
                     UpdateOptions options, Job job) {
  const FileSource source = execution.WithSettings(written);
  options.memory_bytes = execution.settings().index_memory;
  if (const auto& report = engine.options.on_progress) {
    options.on_progress = [&](const UpdateProgress& progress) {
      constexpr std::array kVerbs = {"checking", "hashing", "indexing", "merging the packs of"};
      report({fmt::format("{} {}", kVerbs[progress.stage], source.Name()), progress.done_bytes,
              progress.total_bytes});
    };
  }
  const auto context = execution.NewContext();
  FileIndexes indexes(*engine.files, source, std::move(options), *context);
  return job(indexes);
}

arrow::Status NothingStored() {
  return Invalid("it lies in memory, where each write keeps its indexes current");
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

}  // namespace

arrow::Status AddFileIndexes(Engine& engine, Execution& execution, const FileSource& source,
                             const ast::AddIndex& add) {
  const int64_t fragment_rows = execution.settings().fragment_rows.value_or(kDefaultFragmentRows);
  return WithFileIndexes(engine, execution, source, {}, [&](FileIndexes& indexes) {
    return indexes.Add(add.indexes, fragment_rows).status();
  });
}

arrow::Status DropFileIndex(Engine& engine, Execution& execution, const FileSource& source,
                            const ast::DropIndex& drop) {
  const arrow::Status status = WithFileIndexes(
      engine, execution, source, {}, [&](FileIndexes& indexes) { return indexes.Drop(drop.name); });
  return drop.if_exists && status.IsKeyError() ? arrow::Status::OK() : status;
}

RowsResult RunUpdateIndexes(Engine& engine, Execution& execution,
                            const ast::UpdateIndexes& update) {
  const std::optional<FileSource> files = execution.sources().FindFiles(update.table);
  if (!files) {
    if (update.purge || !update.where.empty()) {
      return Invalid(
          "PURGE and WHERE are for tables of files; ALTER TABLE ... COMPACT erases deleted rows");
    }
    const auto rebuild = [](const WritableTable& table, const WriteContext& context) {
      return table.durable() != nullptr ? table.durable()->RebuildIndexes(context)
                                        : NothingStored();
    };
    ARROW_RETURN_NOT_OK(ChangeTable(engine, execution, update.table, rebuild));
    return nullptr;
  }
  PartitionMatcher partitions;
  if (!update.where.empty()) {
    ARROW_ASSIGN_OR_RAISE(partitions, BindPartitionCondition(engine.duck, execution, update.where));
  }
  ARROW_ASSIGN_OR_RAISE(const UpdateSummary done,
                        WithFileIndexes(engine, execution, *files,
                                        {.rehash_files = update.rehash, .purge = update.purge},
                                        [&](FileIndexes& indexes) {
                                          indexes.ChoosePartitions(partitions);
                                          return indexes.Update();
                                        }));
  return CountsRow({{"files_indexed", done.files_indexed},
                    {"rows_indexed", done.rows_indexed},
                    {"files_adopted", done.files_adopted},
                    {"files_forgotten", done.files_forgotten},
                    {"packs_written", done.packs_written},
                    {"packs_merged", done.packs_merged}});
}

arrow::Status RunStatement(Engine& engine, const ExecutionPtr& execution,
                           const ast::Compact& compact) {
  if (execution->sources().FindFiles(compact.table)) {
    return Invalid("cannot compact \"{}\": files are only ever read", compact.table.ToString());
  }
  const auto change = [](const WritableTable& table, const WriteContext& context) {
    if (table.durable() != nullptr && !table.durable()->home()->database().may_remove()) {
      context.io->Warn(
          "the database is open read-only elsewhere, so the old files stay; compact again once "
          "it is not");
    }
    return table.Compact(context);
  };
  return ChangeTable(engine, *execution, compact.table, change);
}

arrow::Status RunStatement(Engine& engine, const ExecutionPtr& execution,
                           const ast::VerifyIndexes& verify) {
  const std::optional<FileSource> files = execution->sources().FindFiles(verify.table);
  if (!files) return VerifyTable(engine, *execution, verify.table);
  ARROW_ASSIGN_OR_RAISE(std::vector<std::string> problems,
                        WithFileIndexes(engine, *execution, *files, {},
                                        [](FileIndexes& indexes) { return indexes.Verify(); }));
  if (problems.empty()) return arrow::Status::OK();
  if (const size_t count = problems.size(); count > kMostProblemsShown) {
    problems.resize(kMostProblemsShown);
    problems.push_back(fmt::format("and {} more", count - kMostProblemsShown));
  }
  return Invalid("the indexes of \"{}\" are not sound; an update with rehash mends them:\n  {}",
                 files->Name(), fmt::join(problems, "\n  "));
}

}  // namespace hayfork
