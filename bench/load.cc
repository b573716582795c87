#include <optional>

#include <arrow/record_batch.h>

#include "benchmarks.h"
#include "core/base/error.h"
#include "hayfork/hayfork.h"
#include "measure.h"

namespace hayfork::bench {
namespace {

arrow::Result<int64_t> CountRows(Session& session, std::string_view sql) {
  ARROW_ASSIGN_OR_RAISE(QueryResult result, session.Sql(sql));
  for (int64_t rows = 0;;) {
    ARROW_ASSIGN_OR_RAISE(auto batch, result.NextBatch());
    if (!batch) return rows;
    rows += batch->num_rows();
  }
}

}  // namespace

arrow::Status RunLoad(const std::string& pod) {
  std::optional<Database> database;
  const auto load = [&]() -> arrow::Status {
    ARROW_ASSIGN_OR_RAISE(database, Database::Open({.pod = pod}));
    return arrow::Status::OK();
  };
  ARROW_ASSIGN_OR_RAISE(double ns, Time(load));
  ARROW_ASSIGN_OR_RAISE(double peak, PeakResidentBytes());

  Session session = database->Connect();
  ARROW_ASSIGN_OR_RAISE(int64_t rows, CountRows(session, "SELECT seq FROM orders"));
  ARROW_ASSIGN_OR_RAISE(int64_t indexes, CountRows(session, "SHOW INDEXES FROM orders"));
  Report("load_time", "Hayfork", ns);
  Report("load_peak", "Hayfork", peak, fmt::format("{} rows, {} indexes", rows, indexes));
  return arrow::Status::OK();
}

}  // namespace hayfork::bench
