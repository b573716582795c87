#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <arrow/result.h>

#include "duckdb/duck_database.h"
#include "sql/cursor.h"
#include "sql/execution.h"
#include "sql/rewrite/read_query.h"

namespace hayfork {

/// Runs a statement's queries: DuckDB parses each once, sql/rewrite edits the tree, and DuckDB
/// binds and runs that. Any thread may call it.
class Duck : public DuckDatabase {
 public:
  /// Returns a query that is ready for DuckDB to bind. `generated` and `is_trusted` are as in
  /// ReadQueryOptions.
  arrow::Result<SqlQuery> Prepare(Execution& execution, std::string_view sql, bool generated = true,
                                  bool is_trusted = false);
  arrow::Status CheckSyntax(std::string_view sql) { return ReadQuery(*this, sql, {}).status(); }

  /// Starts one query, or one COPY TO. The rows stream.
  arrow::Result<std::unique_ptr<Cursor>> Query(const std::shared_ptr<Execution>& execution,
                                               const std::string& sql, DuckOptions options = {});
  /// Does so for a prepared one.
  arrow::Result<std::unique_ptr<Cursor>> Query(const std::shared_ptr<Execution>& execution,
                                               const SqlQuery& query, DuckOptions options);

  /// Returns all the rows of a query that Hayfork wrote, in stored types.
  arrow::Result<arrow::RecordBatchVector> Fetch(const std::shared_ptr<Execution>& execution,
                                                const std::string& sql, bool is_trusted = false);

  /// Returns the columns that a query would give, in stored types. It reads no rows.
  arrow::Result<std::shared_ptr<arrow::Schema>> Columns(const std::shared_ptr<Execution>& execution,
                                                        std::string_view query);

  /// Does as Columns, and fails for a query that cannot be a view.
  arrow::Result<std::shared_ptr<arrow::Schema>> ViewColumns(
      const std::shared_ptr<Execution>& execution, const std::string& query);

 private:
  /// Starts a query, and leaves the tables unlisted that it has not come to scan.
  arrow::Result<std::unique_ptr<Cursor>> Start(const std::shared_ptr<Execution>& execution,
                                               const SqlQuery& query, DuckOptions options);
};

}  // namespace hayfork
