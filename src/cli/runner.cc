#include "cli/runner.h"

#include <cstdio>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "cli/terminal.h"
#include "core/base/error.h"
#include "core/base/names.h"
#include "engine/internals.h"

namespace hayfork {

arrow::Result<Runner::Outcome> Runner::Run(std::string_view sql) {
  cancelled_ = false;
  arrow::Result<QueryResult> started = session_.Sql(sql);
  ClearProgress();
  ARROW_ASSIGN_OR_RAISE(QueryResult result, std::move(started));
  dialect_ = DialectAfter(sql, dialect_);

  Outcome outcome{.rows_changed = result.rows_changed()};
  if (result.schema()->num_fields() > 0) {
    const arrow::Result<int64_t> rows = WriteResult(result);
    const arrow::Status flushed = output_->Flush();
    ARROW_ASSIGN_OR_RAISE(outcome.rows, rows);
    ARROW_RETURN_NOT_OK(flushed);
  }
  const Stats stats = result.stats();
  if (print_stats_) std::fputs(JsonForDisplay(stats.ToJson() + "\n").c_str(), stderr);
  outcome.elapsed_us = stats.elapsed_us;
  return outcome;
}

arrow::Status Runner::SetDialect(std::string_view name) {
  const std::string sql = "SET dialect = " + Quote(name, '\'');
  ARROW_RETURN_NOT_OK(session_.Sql(sql));
  dialect_ = DialectAfter(sql, dialect_);
  return arrow::Status::OK();
}

arrow::Result<int64_t> Runner::WriteResult(QueryResult& result) {
  if (format_->binary && wrote_result_) {
    return Invalid("the {} format holds one result, and this is a second; use COPY ... TO for each",
                   format_->name);
  }
  // A query that fails at once writes nothing, not even a header.
  ARROW_ASSIGN_OR_RAISE(auto batch, result.NextBatch());
  wrote_result_ = true;
  ARROW_ASSIGN_OR_RAISE(const auto writer, format_->Start(result.schema(), output_,
                                                          Internals::ZoneLookupOf(session_)));
  int64_t rows = 0;
  while (batch) {
    if (cancelled_) return Cancelled();
    ARROW_RETURN_NOT_OK(writer->Write(batch));
    rows += batch->num_rows();
    ARROW_ASSIGN_OR_RAISE(batch, result.NextBatch());
  }
  ARROW_RETURN_NOT_OK(writer->Finish());
  return rows;
}

void Runner::Cancel() {
  cancelled_ = true;
  session_.Cancel();
}

}  // namespace hayfork
