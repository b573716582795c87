// Answers the value formatter's questions about time zones from DuckDB's own zone database.

#include <algorithm>

#include <arrow/api.h>
#include <fmt/format.h>

#include "core/base/names.h"
#include "engine/internals.h"
#include "sql/sql_session.h"

namespace hayfork {
namespace {

/// Returns a time with the same offset as `second` in every zone, but far from the ends of DuckDB's
/// range, where its calendar fails. No zone changes before 1570, and from 2370 on each repeats with
/// the calendar, every 400 years.
int64_t NearTimeWithSameOffset(int64_t second) {
  constexpr int64_t kCycle = int64_t{146'097} * 86'400;
  return second > kCycle ? kCycle + second % kCycle : std::max(second, -kCycle);
}

arrow::Result<std::vector<int64_t>> AskZoneOffsets(SqlSession session, const std::string& zone,
                                                   std::span<const int64_t> seconds) {
  ARROW_RETURN_NOT_OK(session.Run("SET TimeZone = " + Quote(zone, '\''), {}));
  std::vector<int64_t> near(seconds.size());
  std::ranges::transform(seconds, near.begin(), NearTimeWithSameOffset);
  const Value list[] = {fmt::to_string(fmt::join(near, ","))};
  ARROW_ASSIGN_OR_RAISE(
      const auto cursor,
      session.Run("SELECT timezone(to_timestamp(unnest(string_split($1, ','))::BIGINT))", list));
  ARROW_ASSIGN_OR_RAISE(const arrow::RecordBatchVector batches, ReadAll(*cursor));
  std::vector<int64_t> offsets;
  for (const auto& batch : batches) {
    const auto* values = batch->column_data(0)->GetValues<int64_t>(1);
    offsets.insert(offsets.end(), values, values + batch->num_rows());
  }
  return offsets;
}

}  // namespace

ZoneLookup Internals::ZoneLookupOf(const Session& session) {
  return [engine = session.session_->engine()](const std::string& zone,
                                               std::span<const int64_t> seconds) {
    return AskZoneOffsets(SqlSession(engine), zone, seconds);
  };
}

}  // namespace hayfork
