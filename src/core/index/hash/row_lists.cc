#include "core/index/hash/row_lists.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/pages.h"

namespace hayfork {
namespace {

constexpr int64_t kMaxPlaces = int64_t{1} << 31;
constexpr int64_t kPlaceBytes = 2 * sizeof(uint32_t);

}  // namespace

arrow::Result<std::unique_ptr<RowLists>> RowLists::Make(int64_t places) {
  if (places > kMaxPlaces) return Invalid("too many rows with repeated keys for one hash index");
  auto lists = std::make_unique<RowLists>();
  if (places > 0) {
    ARROW_ASSIGN_OR_RAISE(lists->built_, AllocateZeroed(places * kPlaceBytes));
  }
  lists->built_places_ = static_cast<uint32_t>(places);
  lists->size_bytes_ = places * kPlaceBytes;
  return lists;
}

std::span<uint32_t> RowLists::Start(uint32_t place, uint32_t size) {
  uint32_t* list = At(place);
  list[0] = size;
  list[1] = size + size % 2;
  return {list + kHeader, size};
}

arrow::Result<std::optional<uint32_t>> RowLists::Add(std::span<const uint32_t> rows,
                                                     uint32_t last) {
  const auto places = static_cast<uint64_t>(PlacesFor(2 * std::ssize(rows)));
  uint64_t shifted = next_shifted_;
  while (shifted + places > 2 * std::bit_floor(shifted)) shifted = 2 * std::bit_floor(shifted);
  const uint64_t place = shifted - (1 << kFirstBits) + built_places_;
  if (place + places > kMaxPlaces) return std::nullopt;

  const uint64_t block_places = std::bit_floor(shifted);
  std::shared_ptr<std::byte>& block = later_[std::countr_zero(block_places) - kFirstBits];
  if (!block) {
    ARROW_ASSIGN_OR_RAISE(block, AllocateZeroed(block_places * kPlaceBytes));
    size_bytes_ += static_cast<int64_t>(block_places) * kPlaceBytes;
  }
  next_shifted_ = shifted + places;

  uint32_t* list = At(static_cast<uint32_t>(place));
  list[0] = static_cast<uint32_t>(rows.size() + 1);
  list[1] = static_cast<uint32_t>(2 * rows.size());
  *std::ranges::copy(rows, list + kHeader).out = last;
  return static_cast<uint32_t>(place);
}

bool RowLists::TryAppend(uint32_t place, uint32_t row) {
  uint32_t* list = At(place);
  const std::atomic_ref size(list[0]);
  const uint32_t held = size.load(std::memory_order_relaxed);
  if (held == list[1]) return false;
  list[kHeader + held] = row;
  size.store(held + 1, std::memory_order_release);
  return true;
}

}  // namespace hayfork
