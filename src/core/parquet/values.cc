#include "core/parquet/values.h"

#include <algorithm>

#include <arrow/api.h>
#include <arrow/compute/cast.h>
#include <arrow/extension_type.h>
#include <arrow/util/bit_run_reader.h>

#include "core/base/error.h"
#include "core/parquet/wire.h"

namespace hayfork::pq {
namespace {

template <typename T>
void GatherWords(const uint8_t* from, uint32_t first, std::span<const uint32_t> indices,
                 uint8_t* to) {
  T* out = reinterpret_cast<T*>(to);
#pragma GCC unroll 4
  for (const uint32_t index : indices) *out++ = LoadLittle<T>(from + (index - first) * sizeof(T));
}

/// Moves the `count` values at the front of `data` to the set bits of `validity`.
void SpreadValues(const uint8_t* validity, int64_t rows, int64_t count, int64_t width,
                  uint8_t* data) {
  arrow::internal::ReverseSetBitRunReader runs(validity, 0, rows);
  for (int64_t end = rows; end > 0;) {
    const auto run = runs.NextRun();
    const int64_t begin = run.AtEnd() ? 0 : run.position;
    count -= run.length;
    std::memmove(data + begin * width, data + count * width, run.length * width);
    std::memset(data + (begin + run.length) * width, 0, (end - begin - run.length) * width);
    end = begin;
  }
}

void SpreadOffsets(const uint8_t* validity, int64_t rows, int64_t count, int32_t* offsets) {
  for (int64_t row = rows; row > count; --row) {
    offsets[row] = offsets[count];
    count -= arrow::bit_util::GetBit(validity, row - 1) ? 1 : 0;
  }
}

/// Each value becomes `convert(its bytes)`.
template <typename Convert>
arrow::Result<std::shared_ptr<arrow::Buffer>> MapValues(const arrow::Buffer& from, int64_t width,
                                                        const Convert& convert) {
  using T = decltype(convert(from.data()));
  const int64_t count = from.size() / width;
  ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> to,
                        arrow::AllocateBuffer(count * sizeof(T)));
  T* out = to->mutable_data_as<T>();
  const uint8_t* in = from.data();
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; ++i) out[i] = convert(in + i * width);
  return to;
}

arrow::Result<std::shared_ptr<arrow::Buffer>> ConvertValues(const FlatType& flat,
                                                            const arrow::DataType& type,
                                                            std::shared_ptr<arrow::Buffer> data) {
  const int width = flat.width;
  switch (flat.conversion) {
    case FlatType::kNarrow:
      if (type.byte_width() == 1) return MapValues(*data, width, [](auto* at) { return *at; });
      return MapValues(*data, width, [](auto* at) { return LoadLittle<uint16_t>(at); });
    case FlatType::kIntegerDecimal:
      if (width == 4)
        return MapValues(*data, 4, [](auto* at) { return __int128_t{LoadLittle<int32_t>(at)}; });
      return MapValues(*data, 8, [](auto* at) { return __int128_t{LoadLittle<int64_t>(at)}; });
    case FlatType::kBigEndianDecimal:
      return MapValues(*data, width, [&](auto* at) {
        auto value = static_cast<__uint128_t>(__int128_t{LoadLittle<int8_t>(at)});
        for (int i = 1; i < width; ++i) value = value << 8 | at[i];
        return value;
      });
    default:
      return data;
  }
}

bool IsAscii(Bytes bytes) {
  using Words = uint64_t __attribute__((vector_size(16)));
  Words even{};
  Words odd{};
  size_t i = 0;
  for (; i + 32 <= bytes.size(); i += 32) {
    even |= LoadLittle<Words>(&bytes[i]);
    odd |= LoadLittle<Words>(&bytes[i + 16]);
  }
  uint64_t all = even[0] | even[1] | odd[0] | odd[1];
  for (; i < bytes.size(); ++i) all |= bytes[i];
  return (all & 0x8080808080808080) == 0;
}

}  // namespace

arrow::Status Values::Reserve(int64_t count, int64_t bytes) {
  if (width > 0) bytes = count * width;
  if (bytes > max_bytes - data.length()) {
    return arrow::Status::CapacityError("its values are too large to read at once");
  }
  if (width > 0) return data.Reserve(bytes);
  ARROW_RETURN_NOT_OK(offsets.Reserve(count + (offsets.length() == 0 ? 1 : 0)));
  if (offsets.length() == 0) offsets.UnsafeAppend(0);
  return data.Reserve(bytes + kCopyStep);
}

arrow::Status Values::AppendAt(const Values& dictionary, uint32_t first,
                               std::span<const uint32_t> indices) {
  const uint8_t* from = dictionary.data.data();
  if (width > 0) return AppendFixedAt(from, first, indices);
  const int64_t count = std::ssize(indices);
  const int32_t* starts = dictionary.offsets.data();
  int64_t bytes = 0;
  for (const uint32_t index : indices) bytes += starts[index - first + 1] - starts[index - first];
  ARROW_RETURN_NOT_OK(Reserve(count, bytes));
  uint8_t* const to = data.mutable_data();
  int64_t end = data.length();
  int32_t* ends = offsets.mutable_data() + offsets.length();
  for (const uint32_t index : indices) {
    const int32_t start = starts[index - first];
    const int32_t size = starts[index - first + 1] - start;
    CopyInSteps(to + end, from + start, size);
    end += size;
    *ends++ = static_cast<int32_t>(end);
  }
  offsets.bytes_builder()->UnsafeAdvance(count * 4);
  data.UnsafeAdvance(bytes);
  return arrow::Status::OK();
}

arrow::Status Values::AppendFixedAt(const uint8_t* entries, uint32_t first,
                                    std::span<const uint32_t> indices) {
  const int64_t count = std::ssize(indices);
  ARROW_RETURN_NOT_OK(Reserve(count, 0));
  uint8_t* const to = data.mutable_data() + data.length();
  if (width == 4) {
    GatherWords<uint32_t>(entries, first, indices, to);
  } else if (width == 8) {
    GatherWords<uint64_t>(entries, first, indices, to);
  } else {
    for (int64_t i = 0; i < count; ++i) {
      std::memcpy(to + i * width, entries + int64_t{indices[i] - first} * width, width);
    }
  }
  data.UnsafeAdvance(count * width);
  return arrow::Status::OK();
}

arrow::Result<std::shared_ptr<arrow::ArrayData>> Values::Finish(
    const FlatType& flat, const std::shared_ptr<arrow::DataType>& type, int64_t rows,
    std::shared_ptr<arrow::Buffer> validity) {
  const int64_t count =
      width > 0 ? data.length() / width : std::max<int64_t>(offsets.length() - 1, 0);
  const int64_t nulls = rows - count;
  ARROW_RETURN_NOT_OK(Reserve(nulls, 0));
  if (nulls == 0) {
    validity = nullptr;
  } else if (width > 0) {
    SpreadValues(validity->data(), rows, count, width, data.mutable_data());
    data.UnsafeAdvance(nulls * width);
  } else {
    SpreadOffsets(validity->data(), rows, count, offsets.mutable_data());
    offsets.bytes_builder()->UnsafeAdvance(nulls * 4);
  }
  const auto& storage = type->id() == arrow::Type::EXTENSION
                            ? static_cast<const arrow::ExtensionType&>(*type).storage_type()
                            : type;
  ARROW_ASSIGN_OR_RAISE(auto bytes, data.Finish(/*shrink_to_fit=*/false));
  if (width > 0) {
    ARROW_ASSIGN_OR_RAISE(bytes, ConvertValues(flat, *storage, std::move(bytes)));
    return arrow::ArrayData::Make(type, rows, {std::move(validity), std::move(bytes)}, nulls);
  }
  ARROW_ASSIGN_OR_RAISE(auto ends, offsets.Finish(/*shrink_to_fit=*/false));
  auto array =
      arrow::ArrayData::Make(flat.is_text ? arrow::utf8() : arrow::binary(), rows,
                             {std::move(validity), std::move(ends), std::move(bytes)}, nulls);
  ARROW_RETURN_NOT_OK(CheckText(*array));
  if (flat.conversion == FlatType::kOtherBinaryLayout) {
    ARROW_ASSIGN_OR_RAISE(const arrow::Datum cast, arrow::compute::Cast(array, storage));
    array = cast.array();
  }
  array->type = type;
  return array;
}

arrow::Status CheckText(const arrow::ArrayData& array) {
  for (const auto& child : array.child_data) ARROW_RETURN_NOT_OK(CheckText(*child));
  const arrow::Type::type id = array.type->storage_id();
  if (!arrow::is_string(id) && id != arrow::Type::STRING_VIEW) return arrow::Status::OK();
  if (arrow::is_string(id) &&
      (!array.buffers[2] || IsAscii(array.buffers[2]->span_as<uint8_t>()))) {
    return arrow::Status::OK();
  }
  if (arrow::MakeArray(array.Copy())->ValidateFull().ok()) return arrow::Status::OK();
  return Invalid("it is declared as text, but holds bytes that are not UTF-8");
}

}  // namespace hayfork::pq
