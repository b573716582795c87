#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <arrow/result.h>

#include "duckdb/duck_database.h"
#include "sql/cursor.h"
#include "sql/execution.h"
#include "sql/rewrite/query_text.h"

namespace hayfork {

/// Runs a statement's queries: it applies the rewrites of sql/rewrite to their text, and hands the
/// result to DuckDB. Any thread may call it.
class Duck : public DuckDatabase {
 public:
  /// Starts one query, or one COPY TO. The rows stream.
  arrow::Result<std::unique_ptr<Cursor>> Query(const std::shared_ptr<Execution>& execution,
                                               const std::string& sql, DuckOptions options = {});

  /// Returns all the rows of a query that Hayfork wrote, in stored types.
  arrow::Result<arrow::RecordBatchVector> Fetch(const std::shared_ptr<Execution>& execution,
                                                const std::string& sql);

  /// Returns the columns that a query would give, in stored types. It reads no rows.
  arrow::Result<std::shared_ptr<arrow::Schema>> Columns(const std::shared_ptr<Execution>& execution,
                                                        std::string_view query);

  /// Does as Columns, and fails for a query that cannot be a view.
  arrow::Result<std::shared_ptr<arrow::Schema>> ViewColumns(
      const std::shared_ptr<Execution>& execution, const std::string& query);

 private:
  /// Starts a query whose names have been rewritten.
  arrow::Result<std::unique_ptr<Cursor>> Start(const std::shared_ptr<Execution>& execution,
                                               const QueryText& text, DuckOptions options);
};

}  // namespace hayfork
