#include "core/parquet/page_bytes.h"

#include <algorithm>

namespace hayfork::pq {

arrow::Result<Bytes> PageBytes::From(int64_t begin, int64_t wanted) {
  ARROW_RETURN_NOT_OK(CheckRange(begin, 1));
  const int64_t end = begin + std::max<int64_t>(wanted, 1);
  const int index = page_.BlockAt(begin);
  if (!blocks_[index]) {
    ARROW_ASSIGN_OR_RAISE(blocks_[index], chunk_.GetBlock(page_, index, page_.BlockAt(end - 1)));
  }
  const int32_t block_begin = page_.block(index).begin;
  ARROW_ASSIGN_OR_RAISE(const Bytes prefix, blocks_[index]->Prefix(end - block_begin));
  return prefix.subspan(begin - block_begin);
}

arrow::Status PageBytes::CopyTo(int64_t begin, int64_t size, uint8_t* out) {
  ARROW_RETURN_NOT_OK(CheckRange(begin, size));
  for (int64_t done = 0; done < size;) {
    ARROW_ASSIGN_OR_RAISE(const Bytes bytes, From(begin + done, size - done));
    const int64_t step = std::min(std::ssize(bytes), size - done);
    std::memcpy(out + done, bytes.data(), step);
    done += step;
  }
  return arrow::Status::OK();
}

arrow::Result<Bytes> PageBytes::Contiguous(int64_t begin, int64_t size) {
  ARROW_RETURN_NOT_OK(CheckRange(begin, size));
  if (size == 0) return Bytes();
  ARROW_ASSIGN_OR_RAISE(const Bytes bytes, From(begin, size));
  if (std::ssize(bytes) >= size) return bytes.first(size);
  ARROW_ASSIGN_OR_RAISE(auto copy, arrow::AllocateBuffer(size));
  ARROW_RETURN_NOT_OK(CopyTo(begin, size, copy->mutable_data()));
  return copies_.emplace_back(std::move(copy))->span_as<uint8_t>();
}

}  // namespace hayfork::pq
