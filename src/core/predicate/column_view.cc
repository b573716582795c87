#include "core/predicate/column_view.h"

#include <algorithm>
#include <bit>

#include <arrow/extension_type.h>
#include <arrow/type.h>
#include <arrow/util/binary_view_util.h>
#include <arrow/util/float16.h>

#include "core/predicate/sql_type.h"

namespace hayfork {
namespace {

static_assert(std::endian::native == std::endian::little,
              "a short decimal is read from the first bytes of its slot");

using Layout = ColumnView::Layout;

struct Shape {
  Layout layout = Layout::kNone;
  KeyType key;
};

Shape Count(Layout layout, KeyType::Family family, int scale = 0, int precision = 0) {
  const auto form = layout == Layout::kUInt64 ? KeyType::kUnsignedWord : KeyType::kWord;
  return {layout, {family, form, static_cast<int8_t>(scale), static_cast<int8_t>(precision)}};
}

Shape Integer(Layout layout, int digits) { return Count(layout, KeyType::kNumber, 0, digits); }

Shape Bytes(Layout layout, KeyType::Family family) { return {layout, {family, KeyType::kBytes}}; }

Shape Interval(Layout layout) { return {layout, {KeyType::kInterval, KeyType::kWide, 9}}; }

template <typename T>
int UnitScale(const arrow::DataType& type) {
  return 3 * static_cast<int>(static_cast<const T&>(type).unit());
}

Shape DecimalShape(const arrow::DecimalType& type) {
  Shape shape = Count(type.byte_width() == 4 ? Layout::kInt32 : Layout::kInt64, KeyType::kNumber,
                      type.scale(), type.precision());
  if (type.precision() > 38)
    return {Layout::kInt256, {KeyType::kUnordered, KeyType::kBytes, shape.key.scale}};
  if (type.precision() > 18) {
    shape.layout = Layout::kInt128;
    shape.key.form = KeyType::kWide;
  }
  return shape;
}

Shape ShapeOf(const arrow::DataType& type);

Shape ExtensionShape(const arrow::ExtensionType& type) {
  const std::string name = ExtensionSqlName(type);
  if (name == "BOOLEAN") return Count(Layout::kBoolByte, KeyType::kBool);
  if (name == "UUID") return Bytes(Layout::kFixedBytes, KeyType::kUuid);
  if (name == "HUGEINT") return {Layout::kInt128, {KeyType::kNumber, KeyType::kWide, 0, 38}};
  if (name == "UHUGEINT") {
    return {Layout::kUInt128, {KeyType::kNumber, KeyType::kUnsignedWide, 0, 38}};
  }
  Shape shape = ShapeOf(*type.storage_type());
  if (!name.empty() && name != "JSON") shape.key.family = KeyType::kUnordered;
  return shape;
}

Shape ShapeOf(const arrow::DataType& type) {
  using arrow::Type;
  // clang-format off
  switch (type.id()) {
    case Type::NA: return Integer(Layout::kNull, 10);
    case Type::BOOL: return Count(Layout::kBit, KeyType::kBool);
    case Type::INT8: return Integer(Layout::kInt8, 3);
    case Type::INT16: return Integer(Layout::kInt16, 5);
    case Type::INT32: return Integer(Layout::kInt32, 10);
    case Type::INT64: return Integer(Layout::kInt64, 19);
    case Type::UINT8: return Integer(Layout::kUInt8, 3);
    case Type::UINT16: return Integer(Layout::kUInt16, 5);
    case Type::UINT32: return Integer(Layout::kUInt32, 10);
    case Type::UINT64: return Integer(Layout::kUInt64, 20);
    case Type::HALF_FLOAT: return Count(Layout::kHalf, KeyType::kFloat, 0, 3);
    case Type::FLOAT: return Count(Layout::kFloat, KeyType::kFloat, 0, 7);
    case Type::DOUBLE: return Count(Layout::kDouble, KeyType::kFloat, 0, 15);
    case Type::DECIMAL32: case Type::DECIMAL64: case Type::DECIMAL128: case Type::DECIMAL256:
      return DecimalShape(static_cast<const arrow::DecimalType&>(type));
    case Type::DATE32: return Count(Layout::kInt32, KeyType::kDate);
    case Type::DATE64: return Count(Layout::kInt64, KeyType::kDate, 3);
    case Type::TIME32: return Count(Layout::kInt32, KeyType::kTime, UnitScale<arrow::TimeType>(type));
    case Type::TIME64: return Count(Layout::kInt64, KeyType::kTime, UnitScale<arrow::TimeType>(type));
    case Type::TIMESTAMP: {
      const bool zoned = !static_cast<const arrow::TimestampType&>(type).timezone().empty();
      return Count(Layout::kInt64, zoned ? KeyType::kZonedTimestamp : KeyType::kTimestamp,
                   UnitScale<arrow::TimestampType>(type));
    }
    case Type::DURATION:
      return Count(Layout::kInt64, KeyType::kInterval, UnitScale<arrow::DurationType>(type));
    case Type::INTERVAL_MONTHS: return Interval(Layout::kMonths);
    case Type::INTERVAL_DAY_TIME: return Interval(Layout::kDayMillis);
    case Type::INTERVAL_MONTH_DAY_NANO: return Interval(Layout::kMonthDayNanos);
    case Type::STRING: return Bytes(Layout::kBytes32, KeyType::kText);
    case Type::LARGE_STRING: return Bytes(Layout::kBytes64, KeyType::kText);
    case Type::STRING_VIEW: return Bytes(Layout::kBytesView, KeyType::kText);
    case Type::BINARY: return Bytes(Layout::kBytes32, KeyType::kBlob);
    case Type::LARGE_BINARY: return Bytes(Layout::kBytes64, KeyType::kBlob);
    case Type::BINARY_VIEW: return Bytes(Layout::kBytesView, KeyType::kBlob);
    case Type::FIXED_SIZE_BINARY: return Bytes(Layout::kFixedBytes, KeyType::kBlob);
    case Type::DICTIONARY: return ShapeOf(*static_cast<const arrow::DictionaryType&>(type).value_type());
    case Type::EXTENSION: return ExtensionShape(static_cast<const arrow::ExtensionType&>(type));
    default: return {};
  }
  // clang-format on
}

int32_t WidthOf(Layout layout, const arrow::DataType& type) {
  if (layout == Layout::kBytes32) return sizeof(int32_t);
  if (layout == Layout::kBytes64) return sizeof(int64_t);
  if (layout == Layout::kBytesView) return sizeof(arrow::BinaryViewType::c_type);
  return std::max(0, type.byte_width());
}

std::string_view StoreWide(UInt128 value, uint64_t flip, KeyBuffer& buffer) {
  StoreWord(static_cast<uint64_t>(value >> 64) ^ flip, buffer.data());
  StoreWord(static_cast<uint64_t>(value), buffer.data() + 8);
  return {buffer.data(), 16};
}

}  // namespace

std::optional<KeyType> KeyTypeOf(const arrow::DataType& type) {
  const Shape shape = ShapeOf(type);
  if (shape.layout == Layout::kNone) return std::nullopt;
  return shape.key;
}

ColumnView::ColumnView(const arrow::ArrayData& data) : offset_(data.offset), data_(&data) {
  const Shape shape = ShapeOf(*data.type);
  const arrow::DataType* stored = data.type.get();
  if (stored->id() == arrow::Type::EXTENSION) {
    stored = static_cast<const arrow::ExtensionType*>(stored)->storage_type().get();
  }
  layout_ = shape.layout;
  if (stored->id() == arrow::Type::DICTIONARY) {
    dictionary_ = std::make_unique<ColumnView>(*data.dictionary);
    stored = static_cast<const arrow::DictionaryType*>(stored)->index_type().get();
    layout_ = ShapeOf(*stored).layout;
  }
  if (!data.buffers.empty() && data.buffers[0] && data.GetNullCount() != 0) {
    validity_ = data.buffers[0]->data();
  }
  may_have_nulls_ = validity_ != nullptr || layout_ == Layout::kNull ||
                    (dictionary_ && dictionary_->may_have_nulls_);
  if (shape.layout == Layout::kNone && !dictionary_) return;

  is_word_ = shape.key.is_word();
  is_bytes_ = shape.key.form == KeyType::kBytes;
  width_ = WidthOf(layout_, *stored);
  if (data.buffers.size() > 1 && data.buffers[1]) {
    values_ = data.buffers[1]->data() + offset_ * width_;
  }
  heap_ = data.buffers.size() > 2 && data.buffers[2] && data.buffers[2]->size() > 0
              ? data.buffers[2]->data_as<char>()
              : "";
}

int64_t ColumnView::Integer(int64_t row) const {
  // clang-format off
  switch (layout_) {
    case Layout::kBit: return arrow::bit_util::GetBit(values_, offset_ + row) ? 1 : 0;
    case Layout::kBoolByte: return Load<uint8_t>(row) != 0 ? 1 : 0;
    case Layout::kInt8: return Load<int8_t>(row);
    case Layout::kInt16: return Load<int16_t>(row);
    case Layout::kInt32: return Load<int32_t>(row);
    case Layout::kUInt8: return Load<uint8_t>(row);
    case Layout::kUInt16: return Load<uint16_t>(row);
    case Layout::kUInt32: return Load<uint32_t>(row);
    default: return Load<int64_t>(row);
  }
  // clang-format on
}

uint64_t ColumnView::ComputeWord(int64_t row) const {
  if (dictionary_) return dictionary_->Word(Integer(row));
  switch (layout_) {
    case Layout::kUInt64:
      return Load<uint64_t>(row);
    case Layout::kHalf:
      return FloatWord(arrow::util::Float16::FromBits(Load<uint16_t>(row)).ToDouble());
    case Layout::kFloat:
      return FloatWord(Load<float>(row));
    case Layout::kDouble:
      return FloatWord(Load<double>(row));
    default:
      return SignedWord(Integer(row));
  }
}

void ColumnView::Words(int64_t first, int64_t count, uint64_t* words) const {
  if (layout_ == Layout::kInt64 && !dictionary_) {
    for (int64_t i = 0; i < count; ++i) words[i] = SignedWord(Load<int64_t>(first + i));
  } else if (layout_ == Layout::kInt32 && !dictionary_) {
    for (int64_t i = 0; i < count; ++i) words[i] = SignedWord(Load<int32_t>(first + i));
  } else {
    for (int64_t i = 0; i < count; ++i) words[i] = IsNull(first + i) ? 0 : ComputeWord(first + i);
  }
}

std::string_view ColumnView::OtherBytes(int64_t row) const {
  if (dictionary_) return dictionary_->Bytes(Integer(row));
  if (layout_ == Layout::kBytes64) {
    const auto begin = Load<int64_t>(row);
    return {heap_ + begin, static_cast<size_t>(Load<int64_t>(row + 1) - begin)};
  }
  if (layout_ == Layout::kBytesView) {
    const auto* views = reinterpret_cast<const arrow::BinaryViewType::c_type*>(values_);
    return arrow::util::FromBinaryView(views[row], data_->buffers.data() + 2);
  }
  if (width_ == 0) return "";
  return {reinterpret_cast<const char*>(values_ + row * width_), static_cast<size_t>(width_)};
}

std::string_view ColumnView::ComputeKey(int64_t row, KeyBuffer& buffer) const {
  if (is_word_) {
    StoreWord(Word(row), buffer.data());
    return {buffer.data(), sizeof(uint64_t)};
  }
  if (dictionary_) return dictionary_->KeyAt(Integer(row), buffer);
  switch (layout_) {
    case Layout::kMonths:
      return StoreWide(IntervalNanos(Load<int32_t>(row), 0, 0), kSignBit, buffer);
    case Layout::kDayMillis: {
      const auto value = Load<arrow::DayTimeIntervalType::DayMilliseconds>(row);
      return StoreWide(IntervalNanos(0, value.days, int64_t{value.milliseconds} * 1'000'000),
                       kSignBit, buffer);
    }
    case Layout::kMonthDayNanos: {
      const auto value = Load<arrow::MonthDayNanoIntervalType::MonthDayNanos>(row);
      return StoreWide(IntervalNanos(value.months, value.days, value.nanoseconds), kSignBit,
                       buffer);
    }
    default:
      return StoreWide(Load<UInt128>(row), layout_ == Layout::kUInt128 ? 0 : kSignBit, buffer);
  }
}

}  // namespace hayfork
