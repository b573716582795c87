#include "core/table/few_strings.h"

#include <algorithm>
#include <array>
#include <cstring>

#include <arrow/api.h>
#include <arrow/util/bitmap_ops.h>

namespace hayfork {
namespace {

constexpr int kFewStrings = 64;
constexpr int32_t kShortStringBytes = 16;

/// A string's first eight bytes, its last eight, and its size.
struct ShortString {
  /// Eight bytes must be readable at `bytes`, whatever the size. No branch depends on that.
  static ShortString At(const char* bytes, int32_t size) {
    static constexpr auto kMasks = [] {
      std::array<uint64_t, kShortStringBytes + 1> masks{};
      for (size_t i = 0; i < masks.size(); ++i) masks[i] = i < 8 ? (1ULL << 8 * i) - 1 : ~0ULL;
      return masks;
    }();
    uint64_t first = 0;
    uint64_t last = 0;
    std::memcpy(&first, bytes, sizeof(first));
    std::memcpy(&last, bytes + std::max(size, 8) - 8, sizeof(last));
    return {first & kMasks[size], last & kMasks[size], size};
  }

  bool Is(const ShortString& other) const {
    return ((first ^ other.first) | (last ^ other.last) | (size ^ other.size)) == 0;
  }

  uint64_t first = 0;
  uint64_t last = 0;
  int64_t size = -1;
};

class StringCodes {
 public:
  /// -1 once there are too many.
  int CodeOf(const ShortString& key, const char* bytes) {
    size_t slot = (key.first + 3 * key.last + key.size) * 0x9E3779B97F4A7C15 >> (64 - kSlotBits);
    for (; !keys_[slots_[slot]].Is(key); slot = (slot + 1) % slots_.size()) {
      if (slots_[slot] != 0) continue;
      if (std::ssize(strings_) == kFewStrings) return -1;
      strings_.emplace_back(bytes, key.size);
      keys_[strings_.size()] = key;
      slots_[slot] = static_cast<uint8_t>(strings_.size());
      break;
    }
    return slots_[slot] - 1;
  }

  const std::vector<std::string>& strings() const { return strings_; }

 private:
  static constexpr int kSlotBits = 12;

  /// Places in `keys_`, whose first is no string's. So many that two seldom meet.
  std::array<uint8_t, 1 << kSlotBits> slots_{};
  std::array<ShortString, kFewStrings + 1> keys_;
  std::vector<std::string> strings_;
};

}  // namespace

arrow::Result<std::shared_ptr<arrow::ArrayData>> EncodeFewStrings(const arrow::ArrayData& column) {
  if (column.type->id() != arrow::Type::STRING || column.buffers[2] == nullptr) return nullptr;
  const int64_t rows = column.length;
  const auto* offsets = column.GetValues<int32_t>(1);
  if (rows == 0 || offsets[rows] - offsets[0] > rows * kShortStringBytes) return nullptr;
  const auto* heap = column.buffers[2]->data_as<char>();
  const int64_t last_word = column.buffers[2]->size() - 8;
  const uint8_t* validity = column.GetNullCount() > 0 ? column.buffers[0]->data() : nullptr;

  ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> indices,
                        arrow::AllocateBuffer(rows * int64_t{sizeof(int32_t)}));
  auto* out = indices->mutable_data_as<int32_t>();
  StringCodes codes;
  for (int64_t row = 0; row < rows; ++row) {
    out[row] = 0;
    if (validity != nullptr && !arrow::bit_util::GetBit(validity, column.offset + row)) continue;
    const int32_t size = offsets[row + 1] - offsets[row];
    if (size > kShortStringBytes) return nullptr;
    const char* bytes = heap + offsets[row];
    std::array<char, 8> padded{};
    if (offsets[row] > last_word) bytes = std::copy_n(bytes, size, padded.data()) - size;
    out[row] = codes.CodeOf(ShortString::At(bytes, size), bytes);
    if (out[row] < 0) return nullptr;
  }
  if (codes.strings().empty()) return nullptr;

  std::shared_ptr<arrow::Buffer> bits;
  if (validity != nullptr) {
    ARROW_ASSIGN_OR_RAISE(bits, arrow::internal::CopyBitmap(arrow::default_memory_pool(), validity,
                                                            column.offset, rows));
  }
  auto encoded = arrow::ArrayData::Make(arrow::dictionary(arrow::int32(), arrow::utf8()), rows,
                                        {bits, std::move(indices)}, column.GetNullCount());
  arrow::StringBuilder dictionary;
  ARROW_RETURN_NOT_OK(dictionary.AppendValues(codes.strings()));
  ARROW_RETURN_NOT_OK(dictionary.FinishInternal(&encoded->dictionary));
  return encoded;
}

}  // namespace hayfork
