#include "hayfork/database.h"

#include <utility>

#include <arrow/api.h>

#include "core/base/out_of_memory.h"
#include "core/table/conform.h"
#include "engine/datasets/pod.h"
#include "engine/internals.h"
#include "sql/run/definitions.h"
#include "sql/sql_session.h"
#include "stores/changes.h"
#include "stores/memory/memory_table.h"

namespace hayfork {
namespace {

using RowSource = std::function<arrow::Result<Change>(const arrow::Schema& columns)>;

/// The definition is checked before any row is read.
arrow::Status LoadTable(Engine& engine, std::string_view written_name, const arrow::Schema& schema,
                        const LoadOptions& options, const RowSource& read) {
  ARROW_ASSIGN_OR_RAISE(const TableName name, ParseTableName(written_name));
  const auto make = [&]() -> arrow::Result<WritableTablePtr> {
    ARROW_ASSIGN_OR_RAISE(const arrow::FieldVector columns, ColumnsFor(schema));
    ARROW_ASSIGN_OR_RAISE(TableDefinition definition, DefineTable(columns, {}, options.table));
    definition.read_only_reason = options.read_only_reason;
    ARROW_ASSIGN_OR_RAISE(const auto empty, MakeMemoryTable(std::move(definition)));
    ARROW_ASSIGN_OR_RAISE(Change rows, read(*empty->definition()->schema));
    if (options.on_conflict) {
      ARROW_ASSIGN_OR_RAISE(
          rows, At("on_conflict", PlanByRule(*empty, *options.on_conflict, rows.append)));
    }
    if (engine.options.on_progress && !empty->indexes().empty()) {
      engine.options.on_progress({.task = "indexing " + name.ToString()});
    }
    return empty->Apply(rows);
  };
  return CreateTable(engine, std::make_shared<Execution>(), name,
                     options.replace ? ast::IfExists::kReplace : ast::IfExists::kFail, make);
}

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
  return Internals::Load(*this, name, data, {.table = options});
} catch (const std::bad_alloc&) {
  return OutOfMemory();
}

arrow::Status Internals::Load(const Database& database, std::string_view name,
                              arrow::RecordBatchReader& data, const LoadOptions& options) {
  const std::shared_ptr<arrow::Schema> schema = data.schema();
  const auto read = [&](const arrow::Schema& columns) -> arrow::Result<Change> {
    ARROW_ASSIGN_OR_RAISE(const arrow::RecordBatchVector batches, data.ToRecordBatches());
    ARROW_ASSIGN_OR_RAISE(arrow::RecordBatchVector admitted, Admit(batches, columns));
    return Change{.append = std::move(admitted), .borrowed = true};
  };
  return LoadTable(*database.engine_, name, *schema, options, read);
}

arrow::Status Internals::AttachFiles(const Database& database, std::string_view written_name,
                                     const FileSource& source) {
  Engine& engine = *database.engine_;
  ARROW_ASSIGN_OR_RAISE(const TableName name, ParseTableName(written_name));
  ARROW_ASSIGN_OR_RAISE(const auto table,
                        engine.files->Open(source, {}, *engine.files->NewContext({})));
  return CreateEntry(engine, {name, FilesInPlace{source, table}});
}

arrow::Status Internals::LoadRows(const Database& database, std::string_view name,
                                  const arrow::Schema& schema, Change rows,
                                  const LoadOptions& options) {
  return LoadTable(*database.engine_, name, schema, options,
                   [&](const arrow::Schema&) { return std::move(rows); });
}

arrow::Status Internals::DefineView(const Database& database, std::string_view name,
                                    std::string_view query) {
  return database.Connect().Sql(fmt::format("CREATE TEMP VIEW {} AS {}", name, query)).status();
}

}  // namespace hayfork
