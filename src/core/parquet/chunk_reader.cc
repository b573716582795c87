#include "core/parquet/chunk_reader.h"

#include <algorithm>
#include <array>

#include <arrow/util/crc32.h>
#include <parquet/column_reader.h>

#include "core/parquet/page_header.h"

namespace hayfork::pq {
namespace {

/// Enough for most page headers.
constexpr int64_t kHeaderGuessBytes = 256;
constexpr int64_t kMaxHeaderBytes = 16 << 20;
/// Blocks that are read together should still be in the processor's cache when they are decoded.
constexpr int kMaxJoinedBlocks = 8;

int64_t PlaceOf(const PageMap& page, int index) {
  return page.offset + page.block(index).stored_begin;
}

/// The first and last blocks that may hold the values of `rows`, which count from the page's first.
std::pair<int, int> BlocksOfRows(const PageMap& page, const parquet::ColumnDescriptor& leaf,
                                 RowRange rows) {
  const int64_t first = std::max<int64_t>(rows.begin - page.nulls, 0);
  const int64_t end = std::min<int64_t>(rows.end, page.values - page.nulls);
  if (leaf.physical_type() != parquet::Type::BYTE_ARRAY) {
    const int64_t width = leaf.physical_type() == parquet::Type::FIXED_LEN_BYTE_ARRAY
                              ? leaf.type_length()
                              : parquet::GetTypeByteSize(leaf.physical_type());
    return {page.BlockAt(page.values_begin + first * width),
            page.BlockAt(page.values_begin + end * width - 1)};
  }
  // The last value ends, at the latest, where the next block's first one starts.
  const int after = page.BlockOfValue(end - 1) + 1;
  const int32_t limit =
      after < page.block_count() ? page.blocks[after].first_value_begin : page.size;
  return {page.BlockOfValue(first), page.BlockAt(limit - 1)};
}

/// The specification packs BIT_PACKED levels from the highest bit, and Arrow's decoder and some
/// writers from the lowest. Files name that encoding harmlessly for levels that they lack.
arrow::Status CheckLevelEncodings(const PageMap& page, const parquet::ColumnDescriptor& leaf) {
  constexpr int kBitPacked = parquet::Encoding::BIT_PACKED;
  if (page.kind != PageMap::kDataV2 &&
      ((leaf.max_definition_level() > 0 && page.definition_encoding == kBitPacked) ||
       (leaf.max_repetition_level() > 0 && page.repetition_encoding == kBitPacked))) {
    return Invalid(
        "its levels have the deprecated encoding BIT_PACKED, whose order of bits differs between "
        "writers; rewrite the file with its own writer's present release");
  }
  return arrow::Status::OK();
}

}  // namespace

arrow::Result<const PageMap*> ChunkReader::Page(int64_t index) {
  if (chunk_.has_pages) return index < std::ssize(chunk_.pages) ? &chunk_.pages[index] : nullptr;
  while (index >= std::ssize(walked_)) {
    ARROW_ASSIGN_OR_RAISE(const bool found, WalkToNextPage());
    if (!found) return nullptr;
  }
  return &walked_[index];
}

arrow::Result<int64_t> ChunkReader::FindPage(int64_t row) {
  for (bool more = !chunk_.has_pages;
       more && (walked_.empty() || walked_.back().end_row() <= row);) {
    ARROW_ASSIGN_OR_RAISE(more, WalkToNextPage());
  }
  const auto search = [&](const auto& pages) -> arrow::Result<int64_t> {
    const auto found = std::ranges::upper_bound(pages, row, {}, &PageMap::end_row);
    if (found == pages.end()) return Invalid("it has fewer rows than the footer says");
    return found - pages.begin();
  };
  return chunk_.has_pages ? search(chunk_.pages) : search(walked_);
}

const PageMap* ChunkReader::dictionary() const {
  const auto& page = chunk_.has_pages ? chunk_.dictionary : walked_dictionary_;
  return page ? &*page : nullptr;
}

arrow::Result<bool> ChunkReader::WalkToNextPage() {
  const int64_t offset = chunk_.offset + walked_bytes_;
  const int64_t left = chunk_.stored_size - walked_bytes_;
  if (left == 0 || walked_values_ >= chunk_.values) return false;
  ARROW_RETURN_NOT_OK(context_.CheckCancelled());
  std::optional<PageHeader> header;
  for (int64_t length = 1; !header;) {
    const int64_t likely_end = offset + std::max(length, kHeaderGuessBytes);
    ARROW_ASSIGN_OR_RAISE(const auto bytes, Read({offset, length}, likely_end));
    ARROW_ASSIGN_OR_RAISE(header, ParsePageHeader(bytes->span_as<uint8_t>(), chunk_));
    if (!header && bytes->size() >= std::min(left, kMaxHeaderBytes)) {
      return Invalid("a page's header is damaged");
    }
    length = std::min(bytes->size() * 8, left);
  }
  PageMap& page = header->page;
  if (header->header_size + page.stored_size > left) return Invalid("a page is cut short");
  page.offset = offset + header->header_size;
  walked_bytes_ += header->header_size + page.stored_size;
  if (header->is_known && page.kind == PageMap::kDictionary) {
    if (walked_dictionary_) return Invalid("it has two dictionaries");
    // Its bytes are probably at hand now, and would cost a request later.
    if (policy_.read_ahead > 0) {
      ARROW_ASSIGN_OR_RAISE(held_[page.offset], GetBlock(page, 0, 0));
    }
    walked_dictionary_ = std::move(page);
  } else if (header->is_known && page.values > 0) {
    ARROW_RETURN_NOT_OK(CheckLevelEncodings(page, leaf_));
    page.first_row = walked_.empty() ? 0 : walked_.back().end_row();
    ARROW_RETURN_NOT_OK(CountRows(&page));
    walked_values_ += page.values;
    walked_.push_back(std::move(page));
  }
  return true;
}

arrow::Status ChunkReader::CountRows(PageMap* page) {
  page->rows = page->values;
  const int16_t max_level = leaf_.max_repetition_level();
  if (max_level == 0) return arrow::Status::OK();
  if (!walked_.empty()) held_.erase(walked_.back().offset);
  ARROW_ASSIGN_OR_RAISE(const auto block, GetBlock(*page, 0, 0));
  held_[page->offset] = block;
  ARROW_ASSIGN_OR_RAISE(const Bytes body, block->Prefix(page->size));
  parquet::LevelDecoder levels(max_level);
  if (page->kind == PageMap::kDataV2) {
    levels.SetDataV2(page->repetition_bytes, max_level, page->values, body.data());
  } else {
    levels.SetData(static_cast<parquet::Encoding::type>(page->repetition_encoding), max_level,
                   page->values, body.data(), page->size);
  }
  page->rows = 0;
  std::array<int16_t, 1024> batch{};
  for (int32_t done = 0; done < page->values;) {
    const int32_t count = levels.Decode(batch.size(), batch.data());
    if (count <= 0) return Invalid("a page's repetition levels are cut short");
    if (done == 0) page->continues_row = batch[0] != 0;
    page->rows += static_cast<int32_t>(std::count(batch.begin(), batch.begin() + count, 0));
    done += count;
  }
  if (page->continues_row && walked_.empty()) return Invalid("it starts inside a row");
  return arrow::Status::OK();
}

arrow::Result<std::shared_ptr<arrow::Buffer>> ChunkReader::Read(arrow::io::ReadRange range,
                                                                int64_t likely_end) {
  const int64_t window_end = window_ ? window_offset_ + window_->size() : -1;
  const bool starts_inside = range.offset >= window_offset_ && range.offset <= window_end;
  if (starts_inside && range.offset + range.length <= window_end) {
    return arrow::SliceBuffer(window_, range.offset - window_offset_);
  }
  ARROW_RETURN_NOT_OK(context_.CheckCancelled());
  int64_t end = std::max(range.offset + range.length, likely_end);
  if (policy_.remote || range.length <= policy_.read_ahead / 8) {
    end = std::max(end, range.offset + policy_.read_ahead);
  }
  end = std::min(end, chunk_.offset + chunk_.stored_size);
  const int64_t begin = policy_.remote && starts_inside ? window_end : range.offset;
  ARROW_ASSIGN_OR_RAISE(auto bytes, file_.Read({begin, end - begin}, context_.counters));
  if (begin > range.offset) {
    const auto head = arrow::SliceBuffer(window_, range.offset - window_offset_);
    ARROW_ASSIGN_OR_RAISE(bytes, arrow::ConcatenateBuffers({head, bytes}));
  }
  window_ = bytes;
  window_offset_ = range.offset;
  return bytes;
}

arrow::Result<std::shared_ptr<arrow::Buffer>> ChunkReader::ReadStored(const PageMap& page) {
  const int64_t end = page.offset + page.stored_size;
  ARROW_ASSIGN_OR_RAISE(const auto bytes,
                        Read({page.offset, page.stored_size}, end + kHeaderGuessBytes));
  if (page.crc && *page.crc != arrow::internal::crc32(0, bytes->data(), page.stored_size)) {
    return Invalid("a page is damaged: it does not match its CRC");
  }
  return arrow::SliceBuffer(bytes, 0, page.stored_size);
}

std::string ChunkReader::CacheKey(const PageMap& page, int index) const {
  const FileInfo& info = file_.info();
  std::string key;
  key.reserve(48 + info.path.size() + info.identity.size() + info.version.size());
  key += "parquet block:";
  PutFixed(PlaceOf(page, index), &key);
  PutFixed(page.block(index).stored_size, &key);
  PutFixed(page.block(index).size, &key);
  PutFixed(page.block(index).checksum, &key);
  return key.append(info.path).append(1, '\0').append(info.identity).append(info.version);
}

arrow::Result<std::shared_ptr<const Block>> ChunkReader::Admit(
    const PageMap& page, int index, std::shared_ptr<arrow::Buffer> stored) {
  if (chunk_.has_pages && Checksum32(stored->span_as<uint8_t>()) != page.block(index).checksum) {
    return ChangedFile(file_.info().path);
  }
  // A slice would keep more alive than the cache has counted.
  if (policy_.use_cache && stored->parent()) {
    ARROW_ASSIGN_OR_RAISE(stored, stored->CopySlice(0, stored->size()));
  }
  auto block = std::make_shared<const Block>(std::move(stored), page, index, chunk_.codec);
  if (policy_.use_cache) context_.cache.Insert(CacheKey(page, index), block, block->memory_bytes());
  return block;
}

arrow::Result<std::shared_ptr<const Block>> ChunkReader::GetBlock(const PageMap& page, int index,
                                                                  int last) {
  ARROW_ASSIGN_OR_RAISE(auto block, FindOrReadBlock(page, index, last));
  // Without a map, one read may ask for a page twice: to count its rows, and to decode them.
  if (policy_.is_lookup && chunk_.has_pages) {
    if (auto copy = block->CopyIfSeldomRead(page, index)) return copy;
  }
  return block;
}

arrow::Result<std::shared_ptr<const Block>> ChunkReader::FindOrReadBlock(const PageMap& page,
                                                                         int index, int last) {
  const int64_t place = PlaceOf(page, index);
  if (const auto found = held_.find(place); found != held_.end()) {
    auto block = found->second;
    if (page.kind != PageMap::kDictionary) held_.erase(found);
    return block;
  }
  if (policy_.use_cache) {
    if (auto block = context_.cache.Find<Block>(CacheKey(page, index))) return block;
  }
  std::shared_ptr<arrow::Buffer> stored;
  if (chunk_.has_pages) {
    last = std::min(last, index + kMaxJoinedBlocks - 1);
    const int64_t length = page.block(index).stored_size;
    ARROW_ASSIGN_OR_RAISE(
        stored, Read({place, length}, PlaceOf(page, last) + page.block(last).stored_size));
    if (stored->size() > length) stored = arrow::SliceBuffer(stored, 0, length);
  } else {
    ARROW_ASSIGN_OR_RAISE(stored, ReadStored(page));
  }
  return Admit(page, index, std::move(stored));
}

std::span<const PageMap> ChunkReader::MappedPagesOf(RowRange rows) const {
  const auto first = std::ranges::upper_bound(chunk_.pages, rows.begin, {}, &PageMap::end_row);
  auto end = first;
  while (end != chunk_.pages.end() &&
         (end->first_row < rows.end || (end->first_row == rows.end && end->continues_row))) {
    ++end;
  }
  return {first, end};
}

void ChunkReader::PlanBlocks(const PageMap& page, int first, int last, int64_t* planned_end) {
  for (int index = first; index <= last; ++index) {
    const int64_t place = PlaceOf(page, index);
    if (place < *planned_end) continue;
    *planned_end = place + 1;
    auto block = policy_.use_cache ? context_.cache.Find<Block>(CacheKey(page, index)) : nullptr;
    if (block) {
      held_[place] = std::move(block);
    } else {
      planned_.push_back({&page, index});
    }
  }
}

void ChunkReader::Plan(std::span<const RowRange> rows, bool by_blocks,
                       std::vector<arrow::io::ReadRange>* ranges) {
  if (!chunk_.has_pages) {
    ranges->push_back({chunk_.offset, chunk_.stored_size});
    return;
  }
  planned_.clear();
  bool needs_dictionary = false;
  int64_t planned_end = 0;
  for (const RowRange& range : rows) {
    for (const PageMap& page : MappedPagesOf(range)) {
      needs_dictionary |= page.needs_dictionary();
      if (page.blocks.empty() || !by_blocks) {
        PlanBlocks(page, 0, page.block_count() - 1, &planned_end);
        continue;
      }
      if (page.nulls > 0) PlanBlocks(page, 0, page.BlockAt(page.values_begin - 1), &planned_end);
      const auto [first, last] =
          BlocksOfRows(page, leaf_, {range.begin - page.first_row, range.end - page.first_row});
      PlanBlocks(page, first, last, &planned_end);
    }
  }
  if (needs_dictionary && chunk_.dictionary) {
    planned_end = 0;
    PlanBlocks(*chunk_.dictionary, 0, chunk_.dictionary->block_count() - 1, &planned_end);
  }
  for (const auto& [page, index] : planned_) {
    ranges->push_back({PlaceOf(*page, index), page->block(index).stored_size});
  }
}

arrow::Status ChunkReader::Supply(std::span<const std::shared_ptr<arrow::Buffer>> buffers) {
  if (!chunk_.has_pages) {
    window_ = buffers.front();
    window_offset_ = chunk_.offset;
  }
  for (size_t i = 0; i < planned_.size(); ++i) {
    const auto [page, index] = planned_[i];
    ARROW_ASSIGN_OR_RAISE(held_[PlaceOf(*page, index)], Admit(*page, index, buffers[i]));
  }
  return arrow::Status::OK();
}

}  // namespace hayfork::pq
