#include "core/parquet/chunk_map.h"

#include <algorithm>

#include "core/base/error.h"

namespace hayfork::pq {
namespace {

/// Small enough that sums of a few cannot overflow.
constexpr int64_t kMaxFileBytes = int64_t{1} << 60;

enum ChunkFlag : uint8_t { kAlwaysCompressed = 1, kHasDictionary = 2 };
/// The low two bits hold the page's kind.
enum PageFlag : uint8_t { kCompressed = 4, kContinuesRow = 8, kHasBlocks = 16, kHasMarks = 32 };

void PutBlocks(const PageMap& page, bool has_marks, std::string* out) {
  PutVarint(page.nulls, out);
  PutVarint(page.values_begin, out);
  int32_t previous_value = 0;
  for (const BlockMap& block : page.blocks) {
    PutVarint(block.stored_size, out);
    PutFixed(block.checksum, out);
    if (!has_marks) continue;
    PutVarint(block.first_value - previous_value, out);
    PutVarint(block.first_value_begin - block.begin, out);
    previous_value = block.first_value;
  }
}

void ParseBlocks(ByteReader& in, bool has_marks, PageMap* page) {
  page->nulls = in.Number(page->values);
  page->values_begin = in.Number(page->size);
  int32_t stored = 0;
  int32_t first_value = 0;
  for (int32_t begin = 0; begin < page->size && in.ok();) {
    BlockMap& block = page->blocks.emplace_back();
    const bool is_levels = begin < page->level_bytes();
    block.begin = begin;
    block.size = is_levels ? page->level_bytes() : std::min(kBlockBytes, page->size - begin);
    block.stored_begin = stored;
    block.stored_size = in.Number(page->stored_size - stored);
    block.checksum = in.Fixed<uint32_t>();
    if (has_marks) {
      block.first_value = first_value += in.Number(page->values - first_value);
      block.first_value_begin = begin + in.Number(page->size - begin);
    }
    if ((is_levels || !page->compressed) && block.stored_size != block.size) in.Fail();
    begin += block.size;
    stored += block.stored_size;
  }
  // What the blocks leave over is Snappy's preamble, which follows the levels.
  for (BlockMap& block : page->blocks) {
    if (block.begin >= page->level_bytes()) block.stored_begin += page->stored_size - stored;
  }
}

void PutPage(const PageMap& page, int64_t chunk_offset, std::string* out) {
  const bool has_marks = std::ranges::any_of(page.blocks, [](const BlockMap& block) {
    return block.first_value > 0 || block.first_value_begin > 0;
  });
  out->push_back(static_cast<char>(
      page.kind | (page.compressed ? kCompressed : 0) | (page.continues_row ? kContinuesRow : 0) |
      (page.blocks.empty() ? 0 : kHasBlocks) | (has_marks ? kHasMarks : 0)));
  PutFixed(page.encoding, out);
  PutVarint(page.offset - chunk_offset, out);
  PutVarint(page.stored_size, out);
  PutVarint(page.size, out);
  PutVarint(page.values, out);
  if (page.kind != PageMap::kDictionary) PutVarint(page.values - page.rows, out);
  if (page.kind == PageMap::kDataV1) {
    out->push_back(static_cast<char>(page.repetition_encoding << 4 | page.definition_encoding));
  } else if (page.kind == PageMap::kDataV2) {
    PutVarint(page.repetition_bytes, out);
    PutVarint(page.definition_bytes, out);
  }
  if (page.blocks.empty()) {
    PutFixed(page.checksum, out);
  } else {
    PutBlocks(page, has_marks, out);
  }
}

PageMap ParsePage(ByteReader& in, const ChunkMap& chunk, bool is_dictionary) {
  PageMap page;
  const uint8_t flags = in.Byte();
  page.kind = static_cast<PageMap::Kind>(flags & 3);
  if (is_dictionary ? page.kind != PageMap::kDictionary : page.kind > PageMap::kDataV2) in.Fail();
  page.compressed = (flags & kCompressed) != 0;
  page.continues_row = (flags & kContinuesRow) != 0;
  page.encoding = in.Byte();
  const int64_t begin = in.Number(chunk.stored_size);
  page.offset = chunk.offset + begin;
  page.stored_size = in.Number(std::min<int64_t>(chunk.stored_size - begin, INT32_MAX));
  page.size = in.Number(INT32_MAX);
  if (!page.compressed && page.size != page.stored_size) in.Fail();
  page.values = in.Number(is_dictionary ? page.size : INT32_MAX);
  if (!is_dictionary) page.rows = page.values - in.Number(page.values);
  if (page.kind == PageMap::kDataV1) {
    const uint8_t encodings = in.Byte();
    page.repetition_encoding = encodings >> 4;
    page.definition_encoding = encodings & 15;
  } else if (page.kind == PageMap::kDataV2) {
    const int32_t room = std::min(page.size, page.stored_size);
    page.repetition_bytes = in.Number(room);
    page.definition_bytes = in.Number(room - page.repetition_bytes);
  }
  if ((flags & kHasBlocks) != 0) {
    ParseBlocks(in, (flags & kHasMarks) != 0, &page);
  } else {
    page.checksum = in.Fixed<uint32_t>();
  }
  return page;
}

}  // namespace

int PageMap::BlockAt(int64_t position) const {
  const auto after = std::ranges::upper_bound(blocks, position, {}, &BlockMap::begin);
  return std::max(0, static_cast<int>(after - blocks.begin()) - 1);
}

int PageMap::BlockOfValue(int64_t value) const {
  const auto after = std::ranges::upper_bound(blocks, value, {}, &BlockMap::first_value);
  return std::max(0, static_cast<int>(after - blocks.begin()) - 1);
}

void PutChunk(const ChunkMap& chunk, std::string* out) {
  PutVarint(chunk.offset, out);
  PutVarint(chunk.stored_size, out);
  PutVarint(chunk.size, out);
  PutVarint(chunk.values, out);
  PutFixed(chunk.codec, out);
  out->push_back(static_cast<char>((chunk.always_compressed ? kAlwaysCompressed : 0) |
                                   (chunk.dictionary ? kHasDictionary : 0)));
  if (chunk.dictionary) PutPage(*chunk.dictionary, chunk.offset, out);
  for (const PageMap& page : chunk.pages) PutPage(page, chunk.offset, out);
}

arrow::Result<ChunkMap> ParseChunk(Bytes bytes, bool has_pages) {
  ByteReader in(bytes);
  ChunkMap chunk;
  chunk.offset = in.Number(kMaxFileBytes);
  chunk.stored_size = in.Number(kMaxFileBytes);
  chunk.size = in.Number(INT64_MAX);
  chunk.values = in.Number(INT64_MAX);
  chunk.codec = static_cast<Codec>(in.Byte());
  const uint8_t flags = in.Byte();
  chunk.always_compressed = (flags & kAlwaysCompressed) != 0;
  chunk.has_pages = has_pages;
  if ((flags & kHasDictionary) != 0) chunk.dictionary = ParsePage(in, chunk, true);
  for (int64_t row = 0; !in.rest().empty(); row = chunk.pages.back().end_row()) {
    chunk.pages.push_back(ParsePage(in, chunk, false));
    chunk.pages.back().first_row = row;
  }
  if (!in.ok()) return Invalid("the page map is damaged");
  return chunk;
}

}  // namespace hayfork::pq
