#include "core/parquet/plain_reader.h"

#include <algorithm>

namespace hayfork::pq {
namespace {

/// Stepping over this many byte arrays costs about as much as looking for a noted start.
constexpr int64_t kLeastValuesPerStart = 16;

}  // namespace

PlainReader::PlainReader(PageBytes& page, int64_t begin)
    : page_(page),
      begin_(begin),
      average_bytes_(
          (page.page().size - begin) / std::max(page.page().values - page.page().nulls, 1) + 1),
      position_(begin) {}

arrow::Status PlainReader::Read(int64_t first, int64_t count, Values* out) {
  if (out->width == 0) {
    ARROW_RETURN_NOT_OK(SeekByteArray(first, count));
    return ReadByteArrays(count, out);
  }
  const int64_t begin = begin_ + first * out->width;
  const int64_t size = count * out->width;
  ARROW_RETURN_NOT_OK(page_.CheckRange(begin, size));
  ARROW_RETURN_NOT_OK(out->Reserve(count, size));
  ARROW_RETURN_NOT_OK(page_.CopyTo(begin, size, out->data.mutable_data() + out->data.length()));
  out->data.UnsafeAdvance(size);
  return arrow::Status::OK();
}

arrow::Result<Bytes> PlainReader::Ahead(int64_t count) {
  // Guessing low keeps a request from reaching into a block that is not needed.
  return page_.From(position_, count * (average_bytes_ - 1));
}

arrow::Result<int64_t> PlainReader::ReadLength() {
  uint32_t length = 0;
  ARROW_RETURN_NOT_OK(page_.CopyTo(position_, 4, reinterpret_cast<uint8_t*>(&length)));
  position_ += 4;
  ARROW_RETURN_NOT_OK(page_.CheckRange(position_, length));
  return length;
}

arrow::Status PlainReader::SeekByteArray(int64_t value, int64_t then_read) {
  const PageMap& map = page_.page();
  const int index = map.BlockOfValue(value);
  const BlockMap block = map.block(index);
  if (value < value_ || block.first_value > value_) {
    value_ = block.first_value;
    position_ = std::max<int64_t>(block.first_value_begin, begin_);
  }
  if (value - value_ > kLeastValuesPerStart) {
    ARROW_RETURN_NOT_OK(FollowStarts(index, value, value + then_read));
  }
  return StepTo(value, value + then_read);
}

arrow::Status PlainReader::FollowStarts(int index, int64_t value, int64_t end) {
  ARROW_RETURN_NOT_OK(Ahead(end - value_));
  if (page_.block(index) == nullptr) return arrow::Status::OK();
  Block::ValueStarts& starts = page_.block(index)->value_starts();
  const PageMap& map = page_.page();
  const int64_t first = map.block(index).first_value;
  const int64_t limit =
      index + 1 < map.block_count() ? map.blocks[index + 1].first_value : map.values;
  const int64_t stride = std::max((limit - first) / std::ssize(starts) + 1, kLeastValuesPerStart);
  const int64_t last = std::min((value - first) / stride, std::ssize(starts) - 1);
  int64_t passed = (value_ - first) / stride;
  for (int64_t i = last; i > passed; --i) {
    if (const int32_t start = starts[i].load(std::memory_order_relaxed); start > 0) {
      passed = i;
      value_ = first + i * stride;
      position_ = start;
    }
  }
  for (int64_t i = passed + 1; i <= last; ++i) {
    ARROW_RETURN_NOT_OK(StepTo(first + i * stride, end));
    ARROW_RETURN_NOT_OK(page_.CheckRange(position_, 0));
    starts[i].store(static_cast<int32_t>(position_), std::memory_order_relaxed);
  }
  return arrow::Status::OK();
}

arrow::Status PlainReader::StepTo(int64_t value, int64_t end) {
  while (value_ < value) {
    ARROW_ASSIGN_OR_RAISE(const Bytes bytes, Ahead(end - value_));
    int64_t at = 0;
    int64_t left = value - value_;
    for (; left > 0 && at + 4 <= std::ssize(bytes); --left) {
      at += int64_t{4} + LoadLittle<uint32_t>(bytes.data() + at);
    }
    position_ += at;
    value_ = value - left;
    if (at == 0) {
      ARROW_ASSIGN_OR_RAISE(const int64_t length, ReadLength());
      position_ += length;
      ++value_;
    }
  }
  return arrow::Status::OK();
}

arrow::Status PlainReader::ReadByteArrays(int64_t count, Values* out) {
  ARROW_RETURN_NOT_OK(page_.CheckRange(position_, count * 4));
  const int64_t likely_bytes = count * std::max<int64_t>(average_bytes_ - 4, 0);
  ARROW_RETURN_NOT_OK(
      out->Reserve(count, std::min(likely_bytes, out->max_bytes - out->data.length())));
  value_ += count;
  while (count > 0) {
    ARROW_ASSIGN_OR_RAISE(const Bytes bytes, Ahead(count));
    const uint8_t* const from = bytes.data();
    const int64_t from_limit = std::ssize(bytes) - kCopyStep - 4;
    uint8_t* const to = out->data.mutable_data();
    const int64_t to_limit = std::min(out->data.capacity() - kCopyStep, out->max_bytes);
    int32_t* const ends = out->offsets.mutable_data() + out->offsets.length();
    int64_t at = 0;
    int64_t end = out->data.length();
    int64_t done = 0;
    for (; done < count && at <= from_limit; ++done) {
      const int64_t length = LoadLittle<uint32_t>(from + at);
      if (at + length > from_limit || end + length > to_limit) break;
      CopyInSteps(to + end, from + at + 4, length);
      at += 4 + length;
      end += length;
      ends[done] = static_cast<int32_t>(end);
    }
    out->data.UnsafeAdvance(end - out->data.length());
    out->offsets.bytes_builder()->UnsafeAdvance(done * 4);
    position_ += at;
    count -= done;
    if (count == 0) break;

    // This value lies near the end of the bytes at hand, or needs more room.
    ARROW_ASSIGN_OR_RAISE(const int64_t length, ReadLength());
    ARROW_RETURN_NOT_OK(out->Reserve(count, length));
    ARROW_RETURN_NOT_OK(page_.CopyTo(position_, length, out->data.mutable_data() + end));
    out->data.UnsafeAdvance(length);
    out->offsets.UnsafeAppend(static_cast<int32_t>(end + length));
    position_ += length;
    --count;
  }
  return arrow::Status::OK();
}

}  // namespace hayfork::pq
