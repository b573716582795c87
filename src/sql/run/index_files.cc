#include "sql/run/index_files.h"

#include <algorithm>
#include <array>

#include <arrow/api.h>

#include "core/indexing/file_indexes.h"
#include "sql/partition_conditions.h"
#include "sql/run/maintenance.h"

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
    ARROW_RETURN_NOT_OK(RebuildTableIndexes(engine, execution, update.table));
    return nullptr;
  }
  PartitionMatcher partitions;
  if (!update.where.empty()) {
    ARROW_ASSIGN_OR_RAISE(partitions,
                          ParsePartitionCondition(update.where, execution.parameters()));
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

arrow::Status RunVerifyIndexes(Engine& engine, Execution& execution,
                               const ast::VerifyIndexes& verify) {
  const std::optional<FileSource> files = execution.sources().FindFiles(verify.table);
  if (!files) return VerifyTable(engine, execution, verify.table);
  const FileSource& source = *files;
  ARROW_ASSIGN_OR_RAISE(std::vector<std::string> problems,
                        WithFileIndexes(engine, execution, source, {},
                                        [](FileIndexes& indexes) { return indexes.Verify(); }));
  if (problems.empty()) return arrow::Status::OK();
  if (const size_t count = problems.size(); count > kMostProblemsShown) {
    problems.resize(kMostProblemsShown);
    problems.push_back(fmt::format("and {} more", count - kMostProblemsShown));
  }
  return Invalid("the indexes of \"{}\" are not sound; an update with rehash mends them:\n  {}",
                 source.Name(), fmt::join(problems, "\n  "));
}

}  // namespace hayfork
