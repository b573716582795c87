#include <arrow/record_batch.h>

#include "benchmarks.h"
#include "core/base/error.h"
#include "core/base/names.h"
#include "core/storage/file_set.h"
#include "hayfork/hayfork.h"
#include "measure.h"

namespace hayfork::bench {

arrow::Status RunOpen(const std::string& folder, int64_t id) {
  ARROW_ASSIGN_OR_RAISE(const Database database, Database::Open());
  Session session = database.Connect();
  ARROW_ASSIGN_OR_RAISE(const double before, PeakResidentBytes());
  int64_t requests = 0;
  const auto find = [&]() -> arrow::Status {
    const std::string sql = fmt::format("SELECT * FROM {} WHERE id = {}", Quote(folder, '\''), id);
    ARROW_ASSIGN_OR_RAISE(QueryResult result, session.Sql(sql));
    ARROW_ASSIGN_OR_RAISE(const auto batch, result.NextBatch());
    if (!batch || batch->num_rows() != 1) return Invalid("no single row has the id {}", id);
    requests = result.stats().scans.at(0).requests;
    return arrow::Status::OK();
  };
  ARROW_ASSIGN_OR_RAISE(const double whole, Time(find));
  ARROW_ASSIGN_OR_RAISE(const double peak, PeakResidentBytes());

  IoCounters listed;
  const auto list = [&] {
    return ListFileSet(LocalFileSystem(), {&folder, 1}, {}, listed).status();
  };
  ARROW_ASSIGN_OR_RAISE(const double listing, Time(list));
  Report("listing_time", "Hayfork", listing);
  Report("listing_requests", "Hayfork", static_cast<double>(listed.requests));
  Report("open_time", "Hayfork", whole);
  Report("other_requests", "Hayfork", static_cast<double>(requests - listed.requests));
  Report("open_memory", "Hayfork", peak - before);
  return arrow::Status::OK();
}

}  // namespace hayfork::bench
