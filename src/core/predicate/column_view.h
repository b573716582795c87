#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>

#include <arrow/array/data.h>
#include <arrow/util/bit_util.h>

#include "core/base/prefetch.h"
#include "core/predicate/key.h"

namespace hayfork {

/// Holds a key that has to be computed, because the array does not store it in that form.
using KeyBuffer = std::array<char, 16>;

/// Reads single values of an Arrow array, whatever its type and encoding, so that indexes and
/// lookups need not dispatch over Arrow's types. The array must outlive the view.
class alignas(64) ColumnView {
 public:
  explicit ColumnView(const arrow::ArrayData& data);

  /// For an array of a nested type, only IsNull may be called, and not for a union.
  bool IsNull(int64_t row) const {
    if (!may_have_nulls_) return false;
    if (validity_ != nullptr && !arrow::bit_util::GetBit(validity_, offset_ + row)) return true;
    return dictionary_ ? dictionary_->IsNull(Integer(row)) : layout_ == Layout::kNull;
  }
  const arrow::ArrayData& data() const { return *data_; }
  bool may_have_nulls() const { return may_have_nulls_; }

  // The remaining methods need a row that is not NULL.

  /// Returns the row's key, which points into the array or into `buffer`.
  std::string_view KeyAt(int64_t row, KeyBuffer& buffer) const {
    return is_bytes_ ? Bytes(row) : ComputeKey(row, buffer);
  }

  /// Returns the row's key as a number. The key's type must be KeyType::is_word.
  uint64_t Word(int64_t row) const {
    return layout_ == Layout::kInt64 && !dictionary_ ? SignedWord(Load<int64_t>(row))
                                                     : ComputeWord(row);
  }
  bool is_word() const { return is_word_; }

  /// Returns the row's value. The key's form must be KeyType::kBytes.
  std::string_view Bytes(int64_t row) const {
    if (layout_ != Layout::kBytes32) return OtherBytes(row);
    const auto begin = Load<int32_t>(row);
    return {heap_ + begin, static_cast<size_t>(Load<int32_t>(row + 1) - begin)};
  }

  /// Returns HashKey of the row's key.
  uint64_t Hash(int64_t row) const {
    if (is_word_) return HashWord(Word(row));
    KeyBuffer buffer;
    return HashKey(KeyAt(row, buffer));
  }

  /// Computes Word for `count` rows from `first`. The result for a NULL is unspecified.
  void Words(int64_t first, int64_t count, uint64_t* words) const;

  /// Returns the address of a value of fixed width, which must not be a boolean.
  const uint8_t* Stored(int64_t row) const {
    return dictionary_ ? dictionary_->Stored(Integer(row)) : values_ + row * width_;
  }

  /// Prefetches the memory that a read of the row touches first. The row may be NULL.
  void Prefetch(int64_t row) const { PrefetchLine(values_ + row * width_); }
  /// Prefetches a string's bytes. It works best some time after Prefetch.
  void PrefetchBytes(int64_t row) const {
    if (layout_ == Layout::kBytes32) PrefetchLine(heap_ + Load<int32_t>(row));
  }

  /// How the values are laid out in memory. For a dictionary, this describes its indices.
  enum class Layout : uint8_t {
    kNone,
    kNull,
    kBit,
    kBoolByte,
    kInt8,
    kInt16,
    kInt32,
    kInt64,
    kUInt8,
    kUInt16,
    kUInt32,
    kUInt64,
    kHalf,
    kFloat,
    kDouble,
    kInt128,
    kUInt128,
    kInt256,
    kMonths,
    kDayMillis,
    kMonthDayNanos,
    kFixedBytes,
    kBytes32,
    kBytes64,
    kBytesView,
  };

 private:
  template <typename T>
  T Load(int64_t row) const {
    T value;
    std::memcpy(&value, values_ + row * width_, sizeof(T));
    return value;
  }

  int64_t Integer(int64_t row) const;
  uint64_t ComputeWord(int64_t row) const;
  std::string_view OtherBytes(int64_t row) const;
  std::string_view ComputeKey(int64_t row, KeyBuffer& buffer) const;

  const uint8_t* values_ = nullptr;  // at the array's first row, except for bits
  const char* heap_ = nullptr;
  int32_t width_ = 0;
  Layout layout_ = Layout::kNone;
  bool is_word_ = false;
  bool is_bytes_ = false;
  bool may_have_nulls_ = false;
  std::unique_ptr<const ColumnView> dictionary_;
  const uint8_t* validity_ = nullptr;
  int64_t offset_ = 0;
  const arrow::ArrayData* data_ = nullptr;
};

}  // namespace hayfork
