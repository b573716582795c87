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

/// Says which kind of statement `query` may turn out to be. Hayfork's parser has judged it only by
/// its first words, so DuckDB's reading has to agree.
void LimitStatementKind(const QueryText& text, bool guest, DuckQuery* query) {
  if (text[0].Is("COPY")) {
    query->allowed = guest ? DuckQuery::kNothing : DuckQuery::kAnything;
    return;
  }
  // EXPLAIN ANALYZE runs what follows it, so that is judged alone.
  int start = 0;
  while (text[start].Is("EXPLAIN")) start += text[start + 1].Is("ANALYZE") ? 2 : 1;
  if (start > 0) query->explained = text.Text({start, text.size()});
  for (int i = start; i < text.size(); ++i) {
    // A common table expression may hold a COPY.
    if (text[i].Is("COPY") && text[i - 1].Is("(") && text.IsAny(i - 2, {"AS", "MATERIALIZED"})) {
      query->allowed = DuckQuery::kNothing;
      return;
    }
    if (text.IsAny(i, {"PIVOT", "PIVOT_WIDER"}) && !text[start].Is("COPY"))
      query->allowed = DuckQuery::kSelectOrPivot;
  }
}

}  // namespace

arrow::Result<std::unique_ptr<Cursor>> Duck::Query(const std::shared_ptr<Execution>& execution,
                                                   const std::string& sql, DuckOptions options) {
  ARROW_ASSIGN_OR_RAISE(const QueryText text, RewriteNames(*execution, sql));
  options.generated |= text.sql() != sql;
  ARROW_ASSIGN_OR_RAISE(auto cursor, Start(execution, text, options));
  // A table's columns must be confirmed even if the query never came to scan it.
  ARROW_RETURN_NOT_OK(execution->scans().ListFiles());
  return cursor;
}

arrow::Result<std::unique_ptr<Cursor>> Duck::Start(const std::shared_ptr<Execution>& execution,
                                                   const QueryText& text, DuckOptions options) {
  DuckQuery query{.sql = std::string(text.sql()), .options = options};
  LimitStatementKind(text, execution->settings().guest, &query);
  query.can_restart = [&] { return !ReadsPipe(*execution, text); };
  ARROW_ASSIGN_OR_RAISE(auto rows, Execute(MakeQueryHost(execution, *this), query));
  return std::make_unique<DuckCursor>(execution, std::move(rows));
}

arrow::Result<arrow::RecordBatchVector> Duck::Fetch(const std::shared_ptr<Execution>& execution,
                                                    const std::string& sql) {
  ARROW_ASSIGN_OR_RAISE(const auto cursor,
                        Query(execution, sql, {.stored_types = true, .generated = true}));
  return ReadAll(*cursor);
}

arrow::Result<std::shared_ptr<arrow::Schema>> Duck::Columns(
    const std::shared_ptr<Execution>& execution, std::string_view query) {
  ARROW_ASSIGN_OR_RAISE(const QueryText named, RewriteNames(*execution, query));
  const std::string rows = fmt::format("SELECT * FROM ({})", named.sql());
  ARROW_ASSIGN_OR_RAISE(const auto cursor, Start(execution, QueryText(rows + " LIMIT 0"),
                                                 {.stored_types = true, .generated = true}));
  // Under LIMIT 0 the scans hear of no filter. If EXPLAIN fails too, every partition is listed.
  if (execution->sources().has_unlisted_table())
    std::ignore = Start(execution, QueryText("EXPLAIN " + rows), {});
  ARROW_RETURN_NOT_OK(execution->scans().ListFiles());
  return cursor->schema();
}

arrow::Result<std::shared_ptr<arrow::Schema>> Duck::ViewColumns(
    const std::shared_ptr<Execution>& execution, const std::string& query) {
  ARROW_ASSIGN_OR_RAISE(auto columns, Columns(execution, query));
  ARROW_ASSIGN_OR_RAISE(const QueryText named, RewriteNames(*execution, query));
  ARROW_ASSIGN_OR_RAISE(const bool pivots, IsSeveralStatements(MakeQueryHost(execution, *this),
                                                               std::string(named.sql())));
  if (pivots) return Invalid("a view's PIVOT must list its columns, as in ON x IN (1, 2)");
  return columns;
}

}  // namespace hayfork
