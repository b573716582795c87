#include "hayfork/database.h"

#include <utility>

#include <arrow/api.h>

#include "core/base/error.h"
#include "core/table/conform.h"
#include "engine/datasets/pod.h"
#include "engine/internals.h"
#include "sql/run/definitions.h"
#include "sql/sql_session.h"
#include "stores/memory/memory_table.h"

namespace hayfork {
namespace {

/// Wraps a callback so that it gets one call at a time, as DatabaseOptions promises.
template <typename Argument>
void Serialise(const std::shared_ptr<std::mutex>& mutex, std::function<void(Argument)>* callback) {
  if (!*callback) return;
  *callback = [mutex, inner = std::move(*callback)](Argument argument) {
    const std::scoped_lock lock(*mutex);
    inner(argument);
  };
}

}  // namespace

Database::Database(std::shared_ptr<Engine> engine) : engine_(std::move(engine)) {}

arrow::Result<Database> Database::Open(DatabaseOptions options) try {
  return Internals::Open(std::move(options), LocalDatabaseDisk());
} catch (const std::bad_alloc&) {
  return OutOfMemory();
}

arrow::Result<Database> Internals::Open(DatabaseOptions options, std::shared_ptr<Disk> disk) {
  if (options.read_only && options.path.empty()) {
    return Invalid("only a database folder can be opened read-only, and none is named");
  }
  const auto mutex = std::make_shared<std::mutex>();
  Serialise(mutex, &options.on_warning);
  Serialise(mutex, &options.on_progress);
  Database database(std::make_shared<Engine>(std::move(options)));
  Engine& engine = *database.engine_;
  const DatabaseOptions& kept = engine.options;
  if (!kept.path.empty()) {
    DatabaseDisk folder{std::move(disk), kept.read_only};
    if (kept.on_warning) folder.warn = kept.on_warning;
    ARROW_RETURN_NOT_OK(
        engine.catalog.OpenFolder(std::move(folder), kept.path, *engine.files->NewContext({})));
  }
  if (!kept.pod.empty()) ARROW_RETURN_NOT_OK(LoadPod(database, kept.pod));
  return database;
}

Session Database::Connect() const { return Session(std::make_shared<SqlSession>(engine_)); }

arrow::Status Database::Register(std::string_view name, const arrow::Table& data,
                                 const TableOptions& options) const try {
  ARROW_RETURN_NOT_OK(data.Validate());
  arrow::TableBatchReader reader(data);
  return Register(name, reader, options);
} catch (const std::bad_alloc&) {
  return OutOfMemory();
}

arrow::Status Database::Register(std::string_view name, arrow::RecordBatchReader& data,
                                 const TableOptions& options) const try {
  return Internals::Load(*this, name, data, options, /*replace=*/false);
} catch (const std::bad_alloc&) {
  return OutOfMemory();
}

arrow::Status Internals::Load(const Database& database, std::string_view name,
                              arrow::RecordBatchReader& data, const TableOptions& options,
                              bool replace) {
  Engine& engine = *database.engine_;
  ARROW_ASSIGN_OR_RAISE(const TableName parsed, ParseTableName(name));
  // The definition is checked before any row is read.
  const auto make = [&]() -> arrow::Result<WritableTablePtr> {
    ARROW_ASSIGN_OR_RAISE(const arrow::FieldVector columns, ColumnsFor(*data.schema()));
    ARROW_ASSIGN_OR_RAISE(TableDefinition definition, DefineTable(columns, {}, options));
    ARROW_ASSIGN_OR_RAISE(const auto empty, MakeMemoryTable(std::move(definition)));
    ARROW_ASSIGN_OR_RAISE(auto batches, data.ToRecordBatches());
    ARROW_ASSIGN_OR_RAISE(batches, Admit(batches, *empty->definition()->schema));
    if (engine.options.on_progress && !empty->indexes().empty()) {
      engine.options.on_progress({.task = "indexing " + parsed.ToString()});
    }
    return empty->Apply({.append = std::move(batches), .borrowed = true});
  };
  return CreateTable(engine, std::make_shared<Execution>(), parsed,
                     replace ? ast::IfExists::kReplace : ast::IfExists::kFail, make);
}

}  // namespace hayfork
