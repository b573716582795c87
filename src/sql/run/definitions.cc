#include "sql/run/definitions.h"

#include <algorithm>
#include <utility>

#include <arrow/api.h>

#include "core/base/names.h"
#include "sql/rewrite/qualified_names.h"
#include "sql/run/declared_columns.h"
#include "sql/run/statements.h"
#include "stores/alterations.h"
#include "stores/stores.h"

namespace hayfork {
namespace {

using EntryPtr = Catalog::EntryPtr;
using SnapshotPtr = std::shared_ptr<const CatalogSnapshot>;

/// DuckDB looks among its own views before it asks Hayfork, so their names cannot be ours.
arrow::Status CheckName(Engine& engine, const TableName& name) {
  const std::string schema = AsciiLower(name.schema);
  if (schema == kInternalSchema || schema == "information_schema") {  // The parser makes them one.
    return Invalid("the schema names information_schema and {} are reserved", kInternalSchema);
  }
  if (schema == "pg_catalog") {
    return Invalid("the schema name \"{}\" is reserved", name.schema);
  }
  const std::string lower = AsciiLower(name.name);
  constexpr std::string_view kPrefixes[] = {"duckdb_", "pg_", "pragma_", "sqlite_"};
  if (std::ranges::none_of(kPrefixes, [&](auto prefix) { return lower.starts_with(prefix); })) {
    return arrow::Status::OK();
  }
  ARROW_ASSIGN_OR_RAISE(
      const arrow::RecordBatchVector views,
      engine.duck.Fetch(std::make_shared<Execution>(),
                        "SELECT 1 FROM duckdb_views() WHERE view_name = " + Quote(lower, '\'')));
  if (views.empty()) return arrow::Status::OK();
  return Invalid("the name \"{}\" belongs to a built-in view; choose another", name.name);
}

arrow::Status Create(Engine& engine, const ExecutionPtr& execution, const TableName& name,
                     ast::IfExists if_exists, bool view,
                     const std::function<arrow::Result<CatalogEntry>()>& make) {
  ARROW_RETURN_NOT_OK(CheckName(engine, name));
  return engine.catalog.Write(
      name, execution->CancelCheck(), [&](const SnapshotPtr& catalog) -> arrow::Result<EntryPtr> {
        if (const auto held = catalog->unreadable.find(name.Key());
            held != catalog->unreadable.end()) {
          return held->second;
        }
        if (const CatalogEntry* held = catalog->Find(name)) {
          if (if_exists == ast::IfExists::kKeep) return catalog->entries.at(name.Key());
          if (if_exists == ast::IfExists::kFail || view != (held->view() != nullptr)) {
            return Invalid("{} \"{}\" already exists", held->view() != nullptr ? "view" : "table",
                           name.ToString());
          }
        }
        execution->Repin(catalog);
        ARROW_ASSIGN_OR_RAISE(CatalogEntry entry, make());
        if (const CatalogEntry* held = catalog->Find(name); held != nullptr &&
                                                            engine.catalog.folder() != nullptr &&
                                                            held->lasts() && !entry.lasts()) {
          return Invalid(
              "\"{}\" is kept in the database folder, and what would replace it is not; drop it "
              "first",
              name.ToString());
        }
        if (execution->cancelled()) return Cancelled();
        return std::make_shared<const CatalogEntry>(std::move(entry));
      });
}

Store DefaultStore(const Engine& engine, const Settings& settings) {
  if (settings.dialect == Dialect::kYql) return Store::kRow;
  return engine.catalog.folder() != nullptr ? Store::kColumn : Store::kMemory;
}

arrow::Result<WritableTablePtr> MakeTable(Engine& engine, const ExecutionPtr& execution,
                                          const ast::CreateTable& create) {
  const auto make_empty =
      [&](const arrow::FieldVector& columns,
          std::vector<std::string> defaults) -> arrow::Result<WritableTablePtr> {
    const ast::TableSettings& given = create.settings;
    const Settings& session = execution->settings();
    const TableOptions options{create.primary_key, create.indexes,
                               given.fragment_rows ? given.fragment_rows : session.fragment_rows};
    const StoreOptions store{given.store.value_or(DefaultStore(engine, session)),
                             given.order_by.value_or(std::vector<std::string>())};
    ARROW_ASSIGN_OR_RAISE(auto definition,
                          DefineTable(columns, std::move(defaults), options, store));
    ARROW_RETURN_NOT_OK(At("PARTITION BY", definition.Columns(given.partition_by)));
    if (given.key_bloom_filter == true) ARROW_RETURN_NOT_OK(SetKeyFilter(definition, true));
    std::shared_ptr<TableHome> home;
    if (store.store != Store::kMemory) {
      ARROW_ASSIGN_OR_RAISE(home, engine.catalog.NewHome());
    }
    return CreateStoredTable(std::move(definition), std::move(home));
  };
  if (create.query.empty()) {
    std::vector<std::string> defaults(create.columns.size());
    std::ranges::transform(create.columns, defaults.begin(), &ast::Column::default_value);
    ARROW_ASSIGN_OR_RAISE(const auto columns,
                          DeclaredColumns(engine.duck, execution, create.columns));
    return make_empty(columns, std::move(defaults));
  }
  ARROW_ASSIGN_OR_RAISE(
      const auto cursor,
      engine.duck.Query(execution, create.query, {.stored_types = true, .same_types = true}));
  ARROW_ASSIGN_OR_RAISE(const auto columns, ColumnsFor(*cursor->schema()));
  ARROW_ASSIGN_OR_RAISE(const WritableTablePtr empty, make_empty(columns, {}));
  // The catalog will name the table, so its rows must be on disk whatever the setting.
  WriteContext synced = ContextToWrite(engine, *execution, create.name);
  synced.sync = true;
  const std::unique_ptr<TableWriter> writer = empty->BeginWrite(synced);
  ARROW_RETURN_NOT_OK(
      ReadInChunks(*cursor, *empty, synced, [&](arrow::RecordBatchVector rows, int64_t before) {
        return writer->Add({.append = std::move(rows), .rows_before = before});
      }));
  return writer->Commit();
}

}  // namespace

arrow::Status CreateTable(Engine& engine, const ExecutionPtr& execution, const TableName& name,
                          ast::IfExists if_exists,
                          const std::function<arrow::Result<WritableTablePtr>()>& make) {
  return Create(engine, execution, name, if_exists, false, [&]() -> arrow::Result<CatalogEntry> {
    ARROW_ASSIGN_OR_RAISE(WritableTablePtr table, AtTable(name, make()));
    return CatalogEntry{name, std::move(table)};
  });
}

arrow::Status CreateEntry(Engine& engine, const CatalogEntry& entry, ast::IfExists if_exists) {
  return Create(engine, std::make_shared<Execution>(), entry.name, if_exists,
                entry.view() != nullptr, [&] { return entry; });
}

arrow::Result<int64_t> RunStatement(Engine& engine, const ExecutionPtr& execution,
                                    const ast::CreateTable& create) {
  if (create.query.empty() && !execution->parameters().empty()) {
    return Invalid("a table's definition cannot have parameters");
  }
  int64_t rows = 0;
  bool wants_compaction = false;
  ARROW_RETURN_NOT_OK(CreateTable(engine, execution, create.name, create.if_exists, [&] {
    arrow::Result<WritableTablePtr> table = MakeTable(engine, execution, create);
    if (!table.ok()) return table;
    rows = (*table)->live_rows();
    wants_compaction = (*table)->durable() != nullptr && (*table)->durable()->wants_compaction();
    return table;
  }));
  if (wants_compaction) engine.compaction.Notify(create.name);
  return rows;
}

arrow::Status RunStatement(Engine& engine, const ExecutionPtr& execution,
                           const ast::CreateView& create) {
  if (!execution->parameters().empty()) return Invalid("a view cannot have parameters");
  const auto make = [&]() -> arrow::Result<CatalogEntry> {
    // Tried without the view that it replaces, so that no view comes to depend on itself.
    auto others = std::make_shared<CatalogSnapshot>(execution->catalog());
    others->entries.erase(create.name.Key());
    execution->Repin(std::move(others));
    ViewDefinition view{.text = create.query, .is_temporary = create.is_temporary};
    const std::string place = fmt::format("view \"{}\"", create.name.ToString());
    ARROW_ASSIGN_OR_RAISE(view.query,
                          At(place, QualifyTables(engine.duck, *execution, create.name.schema,
                                                  create.query, &view.inputs)));
    ARROW_ASSIGN_OR_RAISE(view.columns, At(place, engine.duck.ViewColumns(execution, view.query)));
    return CatalogEntry{create.name, std::move(view)};
  };
  return Create(engine, execution, create.name, create.if_exists, true, make);
}

arrow::Status RunStatement(Engine& engine, const ExecutionPtr& execution, const ast::Drop& drop) {
  return engine.catalog.Write(
      drop.name, execution->CancelCheck(),
      [&](const SnapshotPtr& catalog) -> arrow::Result<EntryPtr> {
        if (const auto held = catalog->unreadable.find(drop.name.Key());
            held != catalog->unreadable.end()) {
          if (drop.view) return held->second;
          return EntryPtr();
        }
        if (drop.if_exists && catalog->Find(drop.name) == nullptr) return EntryPtr();
        ARROW_ASSIGN_OR_RAISE(const CatalogEntry* entry, catalog->Get(drop.name));
        if (drop.view == (entry->view() != nullptr)) return EntryPtr();
        return Invalid("\"{}\" is a {}; use DROP {}", drop.name.ToString(),
                       drop.view ? "table" : "view", drop.view ? "TABLE" : "VIEW");
      });
}

}  // namespace hayfork
