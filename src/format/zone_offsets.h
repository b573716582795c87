// Finds the offsets from UTC that the timestamps of a result need, in any zone but UTC.

#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace hayfork {

/// Returns how many seconds `zone` is east of UTC at each of `seconds`, which count from 1970.
/// The answers must come from DuckDB, whose zone names and rules are not those of the system.
using ZoneLookup = std::function<arrow::Result<std::vector<int64_t>>(
    const std::string& zone, std::span<const int64_t> seconds)>;

/// Caches the answers of a ZoneLookup, which are slow to get, for one result and so for one zone.
///
/// It asks about the start and the end of each day. Only if those differ does it ask about the
/// times within that day, since no zone has changed its offset and changed it back in one day.
class ZoneOffsets {
 public:
  /// `lookup` is never called for a result in UTC. It may be empty if At will not be called.
  explicit ZoneOffsets(ZoneLookup lookup) : lookup_(std::move(lookup)) {}

  /// Makes At work for every zoned timestamp in `batch`, at any depth, until the next call.
  arrow::Status Load(const arrow::RecordBatch& batch);

  int64_t At(int64_t second) const;

 private:
  void Collect(const arrow::ArrayData& data, std::vector<int64_t>& seconds);
  arrow::Status AskAboutUnknown(std::vector<int64_t> seconds);

  ZoneLookup lookup_;
  std::string zone_;
  std::unordered_map<int64_t, int64_t> known_;
};

/// Returns whether timestamps of this type are in a zone other than UTC.
bool NeedsZoneOffsets(const arrow::DataType& type);

}  // namespace hayfork
