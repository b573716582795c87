#include "sql/duck.h"

#include <tuple>
#include <utility>

#include "sql/execution_host.h"
#include "sql/rewrite_names.h"

namespace hayfork {
namespace {

class DuckCursor final : public BatchCursor {
 public:
  DuckCursor(std::shared_ptr<Execution> execution, std::unique_ptr<DuckRows> rows)
      : execution_(std::move(execution)), rows_(std::move(rows)) {
    ReleaseIfEnded();
  }

  const std::shared_ptr<arrow::Schema>& schema() const override { return rows_->schema(); }
  Stats stats() const override { return execution_ ? execution_->stats() : final_stats_; }

 private:
  arrow::Result<std::shared_ptr<arrow::RecordBatch>> Produce() override {
    auto batch = rows_->Next();
    ReleaseIfEnded();
    return batch;
  }

  /// Lets go of the tables that the statement has read.
  void ReleaseIfEnded() {
    if (execution_ && rows_->has_ended())
      final_stats_ = std::exchange(execution_, nullptr)->stats();
  }

  std::shared_ptr<Execution> execution_;
  std::unique_ptr<DuckRows> rows_;
  Stats final_stats_;
};

}  // namespace

arrow::Result<SqlQuery> Duck::Prepare(Execution& execution, std::string_view sql, bool generated,
                                      bool is_trusted) {
  const ReadQueryOptions options{
      .guest = execution.settings().guest, .is_trusted = is_trusted, .generated = generated};
  ARROW_ASSIGN_OR_RAISE(SqlQuery query, ReadQuery(*this, sql, options));
  ARROW_RETURN_NOT_OK(RewriteNames(execution, query));
  return query;
}

arrow::Result<std::unique_ptr<Cursor>> Duck::Query(const std::shared_ptr<Execution>& execution,
                                                   const std::string& sql, DuckOptions options) {
  ARROW_ASSIGN_OR_RAISE(const SqlQuery query, Prepare(*execution, sql, options.generated));
  return Query(execution, query, options);
}

arrow::Result<std::unique_ptr<Cursor>> Duck::Query(const std::shared_ptr<Execution>& execution,
                                                   const SqlQuery& query, DuckOptions options) {
  ARROW_ASSIGN_OR_RAISE(auto cursor, Start(execution, query, options));
  // A table's columns must be confirmed even if the query never came to scan it.
  ARROW_RETURN_NOT_OK(execution->scans().ListFiles());
  return cursor;
}

arrow::Result<std::unique_ptr<Cursor>> Duck::Start(const std::shared_ptr<Execution>& execution,
                                                   const SqlQuery& query, DuckOptions options) {
  options.generated |= query.is_rewritten;
  ARROW_ASSIGN_OR_RAISE(auto rows, Execute(MakeQueryHost(execution, *this), query.parsed, options,
                                           /*can_restart=*/!query.reads_pipe));
  return std::make_unique<DuckCursor>(execution, std::move(rows));
}

arrow::Result<arrow::RecordBatchVector> Duck::Fetch(const std::shared_ptr<Execution>& execution,
                                                    const std::string& sql, bool is_trusted) {
  ARROW_ASSIGN_OR_RAISE(const SqlQuery query,
                        Prepare(*execution, sql, /*generated=*/true, is_trusted));
  ARROW_ASSIGN_OR_RAISE(const auto cursor,
                        Query(execution, query, {.stored_types = true, .generated = true}));
  return ReadAll(*cursor);
}

arrow::Result<std::shared_ptr<arrow::Schema>> Duck::Columns(
    const std::shared_ptr<Execution>& execution, std::string_view query) {
  const auto start = [&](const std::string& sql) -> arrow::Result<std::unique_ptr<Cursor>> {
    ARROW_ASSIGN_OR_RAISE(const SqlQuery prepared, Prepare(*execution, sql));
    return Start(execution, prepared, {.stored_types = true, .generated = true});
  };
  const std::string rows = fmt::format("SELECT * FROM ({})", query);
  ARROW_ASSIGN_OR_RAISE(const auto cursor, start(rows + " LIMIT 0"));
  // Under LIMIT 0 the scans hear of no filter. If EXPLAIN fails too, every partition is listed.
  if (execution->sources().has_unlisted_table()) std::ignore = start("EXPLAIN " + rows);
  ARROW_RETURN_NOT_OK(execution->scans().ListFiles());
  return cursor->schema();
}

arrow::Result<std::shared_ptr<arrow::Schema>> Duck::ViewColumns(
    const std::shared_ptr<Execution>& execution, const std::string& query) {
  ARROW_ASSIGN_OR_RAISE(
      const SqlQuery view,
      ReadQuery(*this, query, {.guest = execution->settings().guest, .generated = true}));
  if (view.parsed.finds_pivot_columns())
    return Invalid("a view's PIVOT must list its columns, as in ON x IN (1, 2)");
  return Columns(execution, query);
}

}  // namespace hayfork
