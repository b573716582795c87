#include <utility>

#include <arrow/api.h>

#include "core/table/conform.h"
#include "sql/run/declared_columns.h"
#include "sql/run/index_files.h"
#include "sql/run/statements.h"
#include "stores/alterations.h"

namespace hayfork {
namespace {

class Alteration {
 public:
  Alteration(Duck& duck, const ExecutionPtr& execution, const Table& table)
      : duck_(duck),
        execution_(execution),
        has_rows_(table.live_rows() > 0),
        table_(*table.definition()) {}

  TableDefinition& definition() { return table_; }

  arrow::Status operator()(const NewIndex& add) {
    if (add.if_not_exists && table_.FindIndex(add.options.name)) return arrow::Status::OK();
    return table_.AddIndex(add.options);
  }
  arrow::Status operator()(const ast::DropIndex& drop) {
    if (drop.if_exists && !table_.FindIndex(drop.name)) return arrow::Status::OK();
    return DropIndex(table_, drop.name);
  }
  arrow::Status operator()(const ast::RenameIndex& rename) {
    return RenameIndex(table_, rename.name, rename.new_name);
  }
  arrow::Status operator()(const ast::AlterIndex& alter) {
    return SetIndexParameters(table_, alter.name, alter.parameters);
  }

  arrow::Status operator()(const ast::AddColumn& add) {
    ARROW_RETURN_NOT_OK(CheckWritable());
    const ast::Column& column = add.column;
    if (add.if_not_exists && table_.FindColumn(column.name)) return arrow::Status::OK();
    ARROW_ASSIGN_OR_RAISE(const auto fields, DeclaredColumns(duck_, execution_, {&column, 1}));
    std::shared_ptr<arrow::Array> value;
    if (!column.default_value.empty()) {
      ARROW_ASSIGN_OR_RAISE(
          const auto rows, duck_.Fetch(execution_, fmt::format("SELECT CAST(({}) AS {})",
                                                               column.default_value, column.type)));
      ARROW_ASSIGN_OR_RAISE(value, Conform(rows.at(0)->column(0), fields[0]->type()));
      if (value->IsNull(0)) value = nullptr;
    }
    if (column.not_null && !value && has_rows_) {
      return Violation("column \"{}\" is NOT NULL, so the table's rows need a DEFAULT for it",
                       column.name);
    }
    ARROW_RETURN_NOT_OK(AddColumn(table_, fields[0], column.default_value, std::move(value)));
    return add.unique ? table_.AddIndex({.columns = {column.name}, .unique = true})
                      : arrow::Status::OK();
  }

  arrow::Status operator()(const ast::DropColumn& drop) {
    ARROW_RETURN_NOT_OK(CheckWritable());
    if (drop.if_exists && !table_.FindColumn(drop.name)) return arrow::Status::OK();
    return DropColumn(table_, drop.name);
  }

  arrow::Status operator()(const ast::TableSettings& settings) {
    if (settings.store || settings.fragment_rows) {
      return Invalid("STORE and FRAGMENT_ROWS cannot be changed; use CREATE TABLE ... AS");
    }
    if (settings.order_by) {
      ARROW_ASSIGN_OR_RAISE(const TableDefinition checked,
                            DefineTable(table_.schema->fields(), {},
                                        {.primary_key = table_.NamesOf(table_.primary_key)},
                                        {table_.store, *settings.order_by}));
      table_.order_by = checked.order_by;
    }
    return settings.key_bloom_filter ? SetKeyFilter(table_, *settings.key_bloom_filter)
                                     : arrow::Status::OK();
  }

 private:
  arrow::Status CheckWritable() const {
    return table_.read_only_reason.empty() ? arrow::Status::OK()
                                           : Invalid("{}", table_.read_only_reason);
  }

  Duck& duck_;
  const ExecutionPtr& execution_;
  const bool has_rows_;
  TableDefinition table_;
};

arrow::Result<std::optional<TableName>> OwnerOf(const CatalogSnapshot& catalog,
                                                const std::string& index) {
  std::optional<TableName> owner;
  for (const auto& [key, entry] : catalog.entries) {
    if (entry->table() == nullptr || !entry->table()->definition()->FindIndex(index)) continue;
    if (owner) {
      return Invalid("both \"{}\" and \"{}\" have an index \"{}\"; use ALTER TABLE ... DROP INDEX",
                     owner->ToString(), entry->name.ToString(), index);
    }
    owner = entry->name;
  }
  return owner;
}

}  // namespace

arrow::Status RunStatement(Engine& engine, const ExecutionPtr& execution,
                           const ast::AlterTable& alter) {
  if (execution->sources().FindFiles(alter.table)) {
    return Invalid(
        "\"{}\" names no table of this database, and files take only ADD INDEX or DROP INDEX, "
        "each in a statement of its own",
        alter.table.ToString());
  }
  if (!execution->parameters().empty()) {
    return Invalid("a table's definition cannot have parameters");
  }
  const auto change = [&](const WritableTable& table,
                          const WriteContext& context) -> arrow::Result<WritableTablePtr> {
    Alteration alteration(engine.duck, execution, table);
    for (const ast::AlterTable::Action& action : alter.actions) {
      ARROW_RETURN_NOT_OK(std::visit(alteration, action));
    }
    const TableDefinition& before = *table.definition();
    TableDefinition& after = alteration.definition();
    if (after.schema == before.schema && after.indexes == before.indexes &&
        after.order_by == before.order_by) {
      return table.Shared();
    }
    return table.Redefine(std::move(after), context);
  };
  return ChangeTable(engine, *execution, alter.table, change);
}

arrow::Status RunStatement(Engine& engine, const ExecutionPtr& execution,
                           const ast::AddIndex& add) {
  if (const auto files = execution->sources().FindFiles(add.table))
    return AddFileIndexes(engine, *execution, *files, add);
  if (add.table.is_text && execution->catalog().Find(add.table) == nullptr)
    return Invalid("cannot index \"{}\": only Parquet files have indexes", add.table.name);
  return RunStatement(engine, execution,
                      ast::AlterTable{add.table, {add.indexes.begin(), add.indexes.end()}});
}

arrow::Status RunStatement(Engine& engine, const ExecutionPtr& execution,
                           const ast::DropIndex& drop) {
  std::optional<TableName> owner = drop.table;
  if (!owner) {
    ARROW_ASSIGN_OR_RAISE(owner, OwnerOf(*engine.catalog.Pin(), drop.name));
  }
  if (!owner && drop.if_exists) return arrow::Status::OK();
  if (!owner) return Invalid("there is no index \"{}\"; SHOW INDEXES lists them", drop.name);
  if (const auto files = execution->sources().FindFiles(*owner))
    return DropFileIndex(engine, *execution, *files, drop);
  return RunStatement(engine, execution, ast::AlterTable{*owner, {drop}});
}

}  // namespace hayfork
