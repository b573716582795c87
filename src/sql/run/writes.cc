#include "sql/run/writes.h"

#include <algorithm>
#include <numeric>

#include <arrow/api.h>

#include "base/names.h"
#include "predicate/sql_type.h"
#include "sql/run/target_rows.h"
#include "table/changes.h"

namespace hayfork {
namespace {

using ast::Cell;

arrow::Result<int64_t> Write(Engine& engine, const ExecutionPtr& execution, const TableName& name,
                             const std::function<arrow::Result<Change>(const Table&)>& plan) {
  int64_t rows = 0;
  const auto write = [&](const std::shared_ptr<const CatalogSnapshot>& catalog)
      -> arrow::Result<std::shared_ptr<const CatalogEntry>> {
    ARROW_ASSIGN_OR_RAISE(const CatalogEntry* entry, catalog->GetTable(name));
    const std::string& read_only = entry->table->definition()->read_only_reason;
    if (!read_only.empty()) return AtTable(name, Invalid("{}", read_only));
    execution->Repin(catalog);
    ARROW_ASSIGN_OR_RAISE(const Change change, AtTable(name, plan(*entry->table)));
    ARROW_ASSIGN_OR_RAISE(auto table, AtTable(name, entry->table->Apply(change)));
    if (execution->cancelled()) return Cancelled();
    for (const auto& batch : change.append) rows += batch->num_rows();
    rows = std::max(rows, std::ssize(change.erase));
    return std::make_shared<const CatalogEntry>(CatalogEntry{entry->name, std::move(table)});
  };
  ARROW_RETURN_NOT_OK(engine.catalog.Write(name, execution->CancelCheck(), write));
  return rows;
}

/// The cell as a value of the column's type.
std::string Assigned(const TableDefinition& table, int column, const Cell& cell) {
  const std::string& sql = cell.kind == Cell::kDefault ? table.defaults[column] : cell.sql;
  return fmt::format("CAST(({}) AS {})", sql.empty() ? "NULL" : sql,
                     SqlTypeName(*table.schema->field(column)->type()));
}

arrow::Status CheckWidth(size_t columns, size_t values, std::string_view source) {
  if (columns == values) return arrow::Status::OK();
  return Invalid("{} columns are to be filled, but {} has {} values", columns, source, values);
}

/// VALUES would first give all of a column's cells one type, which can round one or fail on
/// another. So each is cast alone, unless all are literals of one kind, which parse far quicker.
arrow::Result<std::string> ValuesQuery(const TableDefinition& table, const ast::Insert& insert,
                                       const std::vector<int>& columns) {
  if (columns.empty()) return "SELECT 1";
  std::vector<Cell::Kind> kinds(columns.size(), Cell::kNull);
  for (size_t row = 0; row < insert.values.size(); ++row) {
    const std::vector<Cell>& cells = insert.values[row];
    if (cells.size() != columns.size()) {
      return CheckWidth(columns.size(), cells.size(), fmt::format("row {}", row + 1));
    }
    for (size_t i = 0; i < cells.size(); ++i) {
      if (cells[i].kind == Cell::kNull || cells[i].kind == kinds[i]) continue;
      kinds[i] = kinds[i] == Cell::kNull ? cells[i].kind : Cell::kExpression;
    }
  }
  std::string sql = insert.before_values + "VALUES ";
  for (const std::vector<Cell>& cells : insert.values) {
    for (size_t i = 0; i < cells.size(); ++i) {
      const bool uniform = kinds[i] != Cell::kExpression && kinds[i] != Cell::kDefault &&
                           insert.after_values.empty();
      sql += i == 0 ? "(" : ", ";
      sql += uniform ? cells[i].sql : Assigned(table, columns[i], cells[i]);
    }
    sql += &cells == &insert.values.back() ? ")" : "), ";
  }
  return sql + " " + insert.after_values;
}

/// The table's columns that the statement's values go to, in their order.
arrow::Result<std::vector<int>> ListedColumns(Engine& engine, const ExecutionPtr& execution,
                                              const TableDefinition& table,
                                              const ast::Insert& insert) {
  std::vector<int> columns;
  if (!insert.values.empty() && insert.values[0].empty()) return columns;
  if (insert.columns.empty()) {
    columns.resize(table.schema->num_fields());
    std::iota(columns.begin(), columns.end(), 0);
  } else {
    ARROW_ASSIGN_OR_RAISE(columns, table.Columns(insert.columns));
  }
  if (insert.query.empty()) return columns;
  ARROW_ASSIGN_OR_RAISE(const auto given,
                        engine.duck.Columns(execution, fmt::format("{} SELECT * FROM ({})",
                                                                   insert.with, insert.query)));
  if (insert.by_name) {
    return At("the query's columns are matched by name", table.Columns(given->field_names()));
  }
  ARROW_RETURN_NOT_OK(CheckWidth(columns.size(), given->num_fields(), "the query"));
  return columns;
}

arrow::Result<Change> PlanInsert(Engine& engine, const ExecutionPtr& execution, const Table& table,
                                 const ast::Insert& insert) {
  using ast::OnConflict;
  const TableDefinition& definition = *table.definition();
  const bool overwrites =
      insert.on_conflict == OnConflict::kUpdate || insert.on_conflict == OnConflict::kReplace;
  if (overwrites && definition.primary_key.empty()) {
    return Invalid("it has no primary key by which to find the rows to overwrite; use INSERT");
  }
  ARROW_ASSIGN_OR_RAISE(const auto listed, ListedColumns(engine, execution, definition, insert));
  std::string source = insert.query;
  if (source.empty()) {
    ARROW_ASSIGN_OR_RAISE(source, ValuesQuery(definition, insert, listed));
  }
  std::vector<std::string> values;
  std::vector<int> unlisted;
  for (int column = 0; column < definition.schema->num_fields(); ++column) {
    const auto place = std::ranges::find(listed, column);
    if (place == listed.end()) unlisted.push_back(column);
    values.push_back(Assigned(definition, column,
                              place == listed.end()
                                  ? Cell{Cell::kDefault}
                                  : Cell{.sql = fmt::format("#{}", place - listed.begin() + 1)}));
  }
  ARROW_ASSIGN_OR_RAISE(
      auto rows, engine.duck.Fetch(execution, fmt::format("{} SELECT {} FROM ({})", insert.with,
                                                          fmt::join(values, ", "), source)));
  if (overwrites) {
    if (insert.on_conflict == OnConflict::kReplace) unlisted.clear();
    return PlanUpsert(table, table.indexes().front(), rows, unlisted);
  }
  if (insert.on_conflict == OnConflict::kFail) return Change{.append = std::move(rows)};
  std::vector<TableIndex> unique;
  std::ranges::copy_if(table.indexes(), std::back_inserter(unique),
                       [](const TableIndex& index) { return index.definition->unique; });
  return PlanInsertOrIgnore(table, unique, rows);
}

}  // namespace

arrow::Result<int64_t> RunInsert(Engine& engine, const ExecutionPtr& execution,
                                 const ast::Insert& insert) {
  return Write(engine, execution, insert.table,
               [&](const Table& table) { return PlanInsert(engine, execution, table, insert); });
}

arrow::Result<int64_t> RunUpdate(Engine& engine, const ExecutionPtr& execution,
                                 const ast::Update& update) {
  const auto plan = [&](const Table& table) -> arrow::Result<Change> {
    const TableDefinition& definition = *table.definition();
    std::vector<std::string> names;
    names.reserve(update.assignments.size());
    for (const auto& [name, cell] : update.assignments) names.push_back(name);
    ARROW_ASSIGN_OR_RAISE(const std::vector<int> columns, definition.Columns(names));
    std::vector<std::string> values(columns.size());
    for (size_t i = 0; i < columns.size(); ++i) {
      values[i] = Assigned(definition, columns[i], update.assignments[i].second);
    }
    ARROW_ASSIGN_OR_RAISE(const auto rows,
                          FetchTarget(engine.duck, execution, update.target, values));
    return PlanUpdate(table, rows, columns);
  };
  return Write(engine, execution, update.target.table, plan);
}

arrow::Result<int64_t> RunDelete(Engine& engine, const ExecutionPtr& execution,
                                 const ast::Delete& erase) {
  return Write(engine, execution, erase.target.table, [&](const Table&) -> arrow::Result<Change> {
    ARROW_ASSIGN_OR_RAISE(const auto rows, FetchTarget(engine.duck, execution, erase.target, {}));
    return PlanDelete(rows);
  });
}

}  // namespace hayfork
