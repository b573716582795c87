#include "format/zone_offsets.h"

#include <algorithm>

#include <arrow/api.h>

#include "format/time_text.h"

namespace hayfork {
namespace {

constexpr int64_t kSecondsPerDay = 86'400;

int64_t StartOfDay(int64_t second) { return second - DivideDown(second, kSecondsPerDay).second; }

}  // namespace

bool NeedsZoneOffsets(const arrow::DataType& type) {
  if (type.id() != arrow::Type::TIMESTAMP) return false;
  const std::string& zone = static_cast<const arrow::TimestampType&>(type).timezone();
  return !zone.empty() && zone != "UTC";
}

arrow::Status ZoneOffsets::Load(const arrow::RecordBatch& batch) {
  constexpr size_t kMostKnown = 1 << 18;
  if (!lookup_) return arrow::Status::OK();
  if (known_.size() > kMostKnown) known_.clear();
  std::vector<int64_t> seconds;
  for (const auto& column : batch.column_data()) Collect(*column, seconds);

  std::vector<int64_t> midnights;
  for (const int64_t second : seconds) {
    const int64_t start = StartOfDay(second);
    if (!midnights.empty() && midnights.back() == start) continue;
    midnights.insert(midnights.end(), {start + kSecondsPerDay, start});
  }
  ARROW_RETURN_NOT_OK(AskAboutUnknown(std::move(midnights)));
  std::erase_if(seconds, [&](int64_t second) {
    return known_.at(StartOfDay(second)) == known_.at(StartOfDay(second) + kSecondsPerDay);
  });
  return AskAboutUnknown(std::move(seconds));
}

int64_t ZoneOffsets::At(int64_t second) const {
  const auto found = known_.find(second);
  return found != known_.end() ? found->second : known_.at(StartOfDay(second));
}

void ZoneOffsets::Collect(const arrow::ArrayData& data, std::vector<int64_t>& seconds) {
  for (const auto& child : data.child_data) Collect(*child, seconds);
  if (!NeedsZoneOffsets(*data.type)) return;
  const auto& type = static_cast<const arrow::TimestampType&>(*data.type);
  zone_ = type.timezone();
  for (int64_t row = 0; row < data.length; ++row) {
    if (data.IsNull(row)) continue;
    const int64_t ticks = data.GetValues<int64_t>(1)[row];
    seconds.push_back(DivideDown(ticks, TicksPerSecond(type.unit())).first);
  }
}

arrow::Status ZoneOffsets::AskAboutUnknown(std::vector<int64_t> seconds) {
  std::erase_if(seconds, [&](int64_t second) { return known_.contains(second); });
  if (seconds.empty()) return arrow::Status::OK();
  std::ranges::sort(seconds);
  seconds.erase(std::ranges::unique(seconds).begin(), seconds.end());
  ARROW_ASSIGN_OR_RAISE(const std::vector<int64_t> offsets, lookup_(zone_, seconds));
  for (size_t i = 0; i < seconds.size(); ++i) known_[seconds[i]] = offsets[i];
  return arrow::Status::OK();
}

}  // namespace hayfork
