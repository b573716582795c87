#include <algorithm>
#include <numeric>

#include <arrow/api.h>

#include "core/base/names.h"
#include "core/predicate/sql_type.h"
#include "sql/rewrite/typed_values.h"
#include "sql/run/plain_values.h"
#include "sql/run/statements.h"
#include "sql/run/target_rows.h"
#include "stores/changes.h"

namespace hayfork {
namespace {

using ast::Cell;

/// Passes one statement's changes to its table's writer, and counts the rows.
struct RowWriter {
  TableWriter& writer;
  const WriteContext& context;
  int64_t rows_changed = 0;

  arrow::Status Add(const Change& change) {
    int64_t appended = 0;
    for (const auto& batch : change.append) appended += batch->num_rows();
    rows_changed += std::max(appended, std::ssize(change.erase));
    return writer.Add(change);
  }
};

arrow::Result<int64_t> Write(Engine& engine, const ExecutionPtr& execution, const TableName& name,
                             const std::function<arrow::Status(RowWriter&)>& write) {
  int64_t rows = 0;
  const auto change = [&](const WritableTable& table,
                          const WriteContext& context) -> arrow::Result<WritableTablePtr> {
    const std::string& read_only = table.definition()->read_only_reason;
    if (!read_only.empty()) return Invalid("{}", read_only);
    const std::unique_ptr<TableWriter> writer = table.BeginWrite(context);
    RowWriter out{*writer, context};
    ARROW_RETURN_NOT_OK(write(out));
    ARROW_RETURN_NOT_OK(context.io->CheckCancelled());
    rows = out.rows_changed;
    return writer->Commit();
  };
  ARROW_RETURN_NOT_OK(ChangeTable(engine, *execution, name, change));
  return rows;
}

/// Returns SQL for the cell as a value of the column's type.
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

/// Returns the table's columns that the statement's values go to, in their order.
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

/// Returns SQL for the query's column at `position`, which goes into `field`. A fraction from a
/// text file is a DOUBLE only if that prints with the digits written. A cast to DECIMAL would add
/// binary noise to them, so it goes through text.
std::string QueryValue(int64_t position, const arrow::Field& field, bool reads_text) {
  std::string value = fmt::format("#{}", position + 1);
  const std::string type = SqlTypeName(*field.type());
  if (!reads_text || type.find("DECIMAL(") == std::string::npos) return value;
  return fmt::format("CAST({} AS {})", value, WithTypeAsText(type, "DECIMAL"));
}

/// Returns the query for the statement's rows, with all of the table's columns.
arrow::Result<std::string> InsertQuery(const TableDefinition& table, const ast::Insert& insert,
                                       const std::vector<int>& listed, bool reads_text) {
  std::string source = insert.query;
  if (source.empty()) {
    ARROW_ASSIGN_OR_RAISE(source, ValuesQuery(table, insert, listed));
  }
  std::vector<std::string> values;
  for (int column = 0; column < table.schema->num_fields(); ++column) {
    const auto place = std::ranges::find(listed, column);
    values.push_back(Assigned(
        table, column,
        place == listed.end() ? Cell{Cell::kDefault}
                              : Cell{.sql = QueryValue(place - listed.begin(),
                                                       *table.schema->field(column), reads_text)}));
  }
  return fmt::format("{} SELECT {} FROM ({})", insert.with, fmt::join(values, ", "), source);
}

arrow::Result<Change> PlanInsert(TableWriter& writer, ast::OnConflict on_conflict,
                                 const std::vector<int>& listed, arrow::RecordBatchVector rows) {
  using ast::OnConflict;
  if (on_conflict == OnConflict::kFail) return Change{.append = std::move(rows)};
  const TablePtr table = writer.table();
  if (on_conflict == OnConflict::kIgnore) {
    std::vector<TableIndex> unique;
    std::ranges::copy_if(table->indexes(), std::back_inserter(unique),
                         [](const TableIndex& index) { return index.definition->unique; });
    return PlanInsertOrIgnore(writer, unique, rows);
  }
  std::vector<int> kept;
  for (int column = 0; column < table->definition()->schema->num_fields(); ++column) {
    if (on_conflict == OnConflict::kUpdate && std::ranges::count(listed, column) == 0) {
      kept.push_back(column);
    }
  }
  return PlanUpsert(writer, table->indexes().front(), rows, kept);
}

arrow::Status Insert(Engine& engine, const ExecutionPtr& execution, const ast::Insert& insert,
                     RowWriter& out) {
  using ast::OnConflict;
  const TablePtr table = out.writer.table();
  const TableDefinition& definition = *table->definition();
  const bool overwrites =
      insert.on_conflict == OnConflict::kUpdate || insert.on_conflict == OnConflict::kReplace;
  if (overwrites && definition.primary_key.empty()) {
    return Invalid("it has no primary key by which to find the rows to overwrite; use INSERT");
  }
  ARROW_ASSIGN_OR_RAISE(const auto listed, ListedColumns(engine, execution, definition, insert));
  const auto add = [&](arrow::RecordBatchVector rows, int64_t rows_before) {
    ARROW_ASSIGN_OR_RAISE(Change change,
                          PlanInsert(out.writer, insert.on_conflict, listed, std::move(rows)));
    change.rows_before = rows_before;
    return out.Add(change);
  };
  if (execution->settings().lookup_lane) {
    if (auto rows = PlainValues(definition, insert, listed, execution->parameters())) {
      return add({std::move(rows)}, 0);
    }
  }
  ARROW_ASSIGN_OR_RAISE(const std::string query, InsertQuery(definition, insert, listed,
                                                             execution->sources().has_read_text()));
  ARROW_ASSIGN_OR_RAISE(
      const auto cursor,
      engine.duck.Query(execution, query, {.stored_types = true, .generated = true}));
  return ReadInChunks(*cursor, *table, out.context, add);
}

}  // namespace

arrow::Result<int64_t> RunStatement(Engine& engine, const ExecutionPtr& execution,
                                    const ast::Insert& insert) {
  return Write(engine, execution, insert.table,
               [&](RowWriter& out) { return Insert(engine, execution, insert, out); });
}

arrow::Result<int64_t> RunStatement(Engine& engine, const ExecutionPtr& execution,
                                    const ast::Update& update) {
  const auto write = [&](RowWriter& out) {
    const TablePtr table = out.writer.table();
    const TableDefinition& definition = *table->definition();
    std::vector<std::string> names;
    names.reserve(update.assignments.size());
    for (const auto& [name, cell] : update.assignments) names.push_back(name);
    ARROW_ASSIGN_OR_RAISE(const std::vector<int> columns, definition.Columns(names));
    std::vector<std::string> values(columns.size());
    for (size_t i = 0; i < columns.size(); ++i) {
      values[i] = Assigned(definition, columns[i], update.assignments[i].second);
    }
    ARROW_ASSIGN_OR_RAISE(const auto cursor,
                          OpenTarget(engine.duck, execution, update.target, table, values));
    ARROW_ASSIGN_OR_RAISE(const auto rows, ReadAll(*cursor));
    ARROW_ASSIGN_OR_RAISE(const Change change, PlanUpdate(out.writer, rows, columns));
    return out.Add(change);
  };
  return Write(engine, execution, update.target.table, write);
}

arrow::Result<int64_t> RunStatement(Engine& engine, const ExecutionPtr& execution,
                                    const ast::Delete& erase) {
  return Write(engine, execution, erase.target.table, [&](RowWriter& out) {
    ARROW_ASSIGN_OR_RAISE(const auto cursor,
                          OpenTarget(engine.duck, execution, erase.target, out.writer.table(), {}));
    ARROW_ASSIGN_OR_RAISE(const auto rows, ReadAll(*cursor));
    return out.Add(PlanDelete(rows));
  });
}

}  // namespace hayfork
