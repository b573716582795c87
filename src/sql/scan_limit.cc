#include "sql/scan_limit.h"

#include <string>
#include <utility>

#include "core/base/error.h"
#include "sql/index_choice.h"

namespace hayfork {
namespace {

/// Says how a scan could read less. It takes no sample, since the scan is not to read any rows.
std::string WayToReadLess(const BoundScan& bound, const Table& table, std::string_view target) {
  const IndexNeeds needs = IndexNeeds::Of(bound);
  const std::string update = StatementToUpdate(table, target, needs.Fields());
  if (!update.empty()) return "some files are not indexed yet: " + update;
  const std::string add = StatementToAdd(table, target, ChooseIndexes(table, needs, nullptr));
  if (!add.empty()) return "an index would help: " + add;
  return "no further index would help: select fewer rows or columns, or raise the limit";
}

}  // namespace

RowAdmitter LimitScan(const BoundScan& bound, TablePtr table, std::string target,
                      std::vector<int> columns, int64_t limit,
                      std::shared_ptr<std::atomic<int64_t>> spent) {
  return [&bound, table = std::move(table), target = std::move(target),
          columns = std::move(columns), limit, spent = std::move(spent)](
             const RowSet& rows, const ReadContext* context) -> arrow::Status {
    ARROW_ASSIGN_OR_RAISE(const int64_t bytes,
                          table->EstimateBytes(rows, columns, limit - *spent, context));
    if (spent->fetch_add(bytes) + bytes <= limit) return arrow::Status::OK();
    return Invalid("the scan of \"{}\" would read more than max_scan_bytes, {} bytes; {}",
                   bound.source.name, limit, WayToReadLess(bound, *table, target));
  };
}

}  // namespace hayfork
