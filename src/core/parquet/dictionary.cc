#include "core/parquet/dictionary.h"

#include <algorithm>
#include <vector>

#include <arrow/type.h>

#include "core/parquet/rle_reader.h"

namespace hayfork::pq {
namespace {

/// Finding an entry by itself costs about as much as decoding this many in a row.
constexpr int64_t kEntriesPerSeek = 32;
/// With this many indices for each block, nearly all of every block has to be decompressed anyway.
constexpr int64_t kLeastIndicesPerBlock = 32;

}  // namespace

arrow::Result<std::pair<uint32_t, uint32_t>> Dictionary::CheckIndices(
    std::span<const uint32_t> indices) const {
  if (page_.encoding != parquet::Encoding::PLAIN &&
      page_.encoding != parquet::Encoding::PLAIN_DICTIONARY) {
    return Invalid("its dictionary has an unknown encoding ({})", page_.encoding);
  }
  if (indices.empty()) return std::pair<uint32_t, uint32_t>();
  const auto extremes = MinMax(indices);
  if (extremes.second >= size()) return Invalid("a page refers to a value outside its dictionary");
  return extremes;
}

template <typename T>
arrow::Status Dictionary::GatherFromBlocks(std::span<const uint32_t> indices, uint32_t least,
                                           uint32_t greatest, Values* out) {
  constexpr uint32_t kBlockEntries = kBlockBytes / sizeof(T);
  const int64_t end = (int64_t{greatest} + 1) * int64_t{sizeof(T)};
  ARROW_RETURN_NOT_OK(bytes_.CheckRange(0, end));
  std::vector<const uint8_t*> blocks(greatest / kBlockEntries + 1);
  for (int64_t i = least / kBlockEntries; i < std::ssize(blocks); ++i) {
    const int64_t begin = i * kBlockBytes;
    // Asking for all that follows lets several blocks come in one request.
    ARROW_RETURN_NOT_OK(bytes_.From(begin, end - begin));
    ARROW_ASSIGN_OR_RAISE(const Bytes block,
                          bytes_.Contiguous(begin, std::min<int64_t>(kBlockBytes, end - begin)));
    blocks[i] = block.data();
  }
  ARROW_RETURN_NOT_OK(out->Reserve(std::ssize(indices), 0));
  T* to = reinterpret_cast<T*>(out->data.mutable_data() + out->data.length());
  const uint8_t* const* const starts = blocks.data();
#pragma GCC unroll 4
  for (const uint32_t index : indices) {
    *to++ = LoadLittle<T>(starts[index / kBlockEntries] + index % kBlockEntries * sizeof(T));
  }
  out->data.UnsafeAdvance(std::ssize(indices) * int64_t{sizeof(T)});
  return arrow::Status::OK();
}

arrow::Status Dictionary::Lookup(std::span<const uint32_t> indices, Values* out) {
  ARROW_ASSIGN_OR_RAISE(const auto extremes, CheckIndices(indices));
  const auto [least, greatest] = extremes;
  if (least >= first_ && greatest < end_) return out->AppendAt(*entries_, first_, indices);

  // Entries of fixed width are taken from where they lie, without a copy of the dictionary.
  const int64_t blocks = int64_t{greatest - least} * flat_.width / kBlockBytes + 1;
  const bool is_dense = std::ssize(indices) >= blocks * kLeastIndicesPerBlock;
  if (is_dense && page_.block_count() > 1) {
    if (flat_.width == 4) return GatherFromBlocks<uint32_t>(indices, least, greatest, out);
    if (flat_.width == 8) return GatherFromBlocks<uint64_t>(indices, least, greatest, out);
  } else if (flat_.width > 0 && page_.block_count() == 1) {
    ARROW_ASSIGN_OR_RAISE(const Bytes entries,
                          bytes_.Contiguous(0, (int64_t{greatest} + 1) * flat_.width));
    return out->AppendFixedAt(entries.data(), 0, indices);
  }

  if (greatest - least > kEntriesPerSeek * std::ssize(indices)) {
    // In ascending order, each block is decoded and stepped through once.
    std::vector<uint32_t> distinct(indices.begin(), indices.end());
    std::ranges::sort(distinct);
    distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
    Values entries(flat_.width, INT32_MAX);
    for (const uint32_t index : distinct) ARROW_RETURN_NOT_OK(reader_.Read(index, 1, &entries));
    std::vector<uint32_t> places(indices.size());
    std::ranges::transform(indices, places.begin(), [&](uint32_t index) {
      return static_cast<uint32_t>(std::ranges::lower_bound(distinct, index) - distinct.begin());
    });
    return out->AppendAt(entries, 0, places);
  }

  // Entries are numbered as they first appear, so the indices of distinct values only ascend. A
  // reader whose indices reach back is likely to keep doing so, and gets them all.
  const bool reaches_back = entries_ && least + 1 < end_;
  first_ = reaches_back ? 0 : least;
  end_ = reaches_back ? static_cast<uint32_t>(size()) : greatest + 1;
  entries_.emplace(flat_.width, INT32_MAX);
  ARROW_RETURN_NOT_OK(reader_.Read(first_, end_ - first_, &*entries_));
  return out->AppendAt(*entries_, first_, indices);
}

arrow::Result<std::shared_ptr<arrow::ArrayData>> Dictionary::AsText(
    std::span<const uint32_t> indices) {
  ARROW_RETURN_NOT_OK(CheckIndices(indices));
  if (!text_) {
    Values entries(0, INT32_MAX);
    ARROW_RETURN_NOT_OK(reader_.Read(0, size(), &entries));
    text_ = entries.Finish({.is_text = true}, arrow::utf8(), size(), nullptr).ValueOr(nullptr);
  }
  return *text_;
}

}  // namespace hayfork::pq
