// The field numbers are those of parquet.thrift.

#include "core/parquet/page_header.h"

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "core/parquet/thrift.h"

namespace hayfork::pq {
namespace {

/// The numeric fields of a struct, by id.
using HeaderNumbers = std::array<int64_t, 8>;

/// Each kind of page has a struct of its own.
struct KindHeader {
  bool present = false;
  HeaderNumbers numbers{};
  bool is_compressed = true;
};

KindHeader ReadKindHeader(ThriftReader& in) {
  KindHeader header{.present = true};
  for (ThriftField field; in.Next(&field);) {
    if (field.id == 7 && field.type == ThriftField::kFalse) header.is_compressed = false;
    const int64_t number = in.Int(field);
    if (field.id > 0 && field.id < std::ssize(header.numbers)) header.numbers[field.id] = number;
  }
  return header;
}

bool IsCount(int64_t value, int64_t most = INT32_MAX) { return value >= 0 && value <= most; }

/// The most that one byte can stand for. Zstandard and Brotli have no bound worth checking.
int64_t GreatestRatio(Codec codec) {
  if (codec == Codec::kSnappy) return 22;
  if (codec == Codec::kLz4Hadoop || codec == Codec::kLz4Raw) return 256;
  return codec == Codec::kGzip ? 1033 : INT32_MAX;
}

/// Returns false if the header contradicts itself.
bool ApplyKindHeader(const KindHeader& header, const ChunkMap& chunk, PageMap* page) {
  const HeaderNumbers& numbers = header.numbers;
  const bool is_v2 = page->kind == PageMap::kDataV2;
  const int64_t encoding = numbers[is_v2 ? 4 : 2];
  if (!header.present || !IsCount(numbers[1]) || !IsCount(encoding, UINT8_MAX)) return false;
  page->values = static_cast<int32_t>(numbers[1]);
  page->encoding = static_cast<uint8_t>(encoding);
  page->compressed =
      chunk.codec != Codec::kNone && (!is_v2 || header.is_compressed || chunk.always_compressed);
  if (!page->compressed) page->size = page->stored_size;
  if (page->size > page->stored_size * GreatestRatio(chunk.codec)) return false;
  if (page->kind == PageMap::kDictionary) return page->values <= page->size;
  if (is_v2) {
    const int64_t room = std::min(page->size, page->stored_size);
    if (!IsCount(numbers[5], room) || !IsCount(numbers[6], room - numbers[5])) return false;
    page->definition_bytes = static_cast<int32_t>(numbers[5]);
    page->repetition_bytes = static_cast<int32_t>(numbers[6]);
    return true;
  }
  page->definition_encoding = static_cast<uint8_t>(numbers[3]);
  page->repetition_encoding = static_cast<uint8_t>(numbers[4]);
  return IsCount(numbers[3], 15) && IsCount(numbers[4], 15);
}

}  // namespace

arrow::Result<std::optional<PageHeader>> ParsePageHeader(Bytes bytes, const ChunkMap& chunk) {
  // By page type: the field that holds its struct. Type 1 is the index page, which has no content.
  constexpr std::array<int, 4> kKindFields = {5, 0, 7, 8};
  constexpr std::array<PageMap::Kind, 4> kKinds = {PageMap::kDataV1, PageMap::kDataV1,
                                                   PageMap::kDictionary, PageMap::kDataV2};
  ThriftReader in(bytes);
  PageHeader header;
  HeaderNumbers numbers = {0, -1, -1, -1};
  std::array<KindHeader, 9> kind_headers;
  for (ThriftField field; in.Next(&field);) {
    if (field.id >= 1 && field.id <= 4) {
      numbers[field.id] = in.Int(field);
      if (field.id == 4) header.page.crc = static_cast<uint32_t>(numbers[4]);
    } else if (field.id < 5 || field.id > 8) {
      in.Skip(field);
    } else if (in.Struct(field)) {
      kind_headers[field.id] = ReadKindHeader(in);
    }
  }
  if (!in.ok()) return std::nullopt;
  header.header_size = in.position() - bytes.data();
  const int64_t type = numbers[1];
  bool valid = type >= 0 && IsCount(numbers[2]) && IsCount(numbers[3]);
  header.page.size = static_cast<int32_t>(numbers[2]);
  header.page.stored_size = static_cast<int32_t>(numbers[3]);
  header.is_known = valid && type < std::ssize(kKindFields) && kKindFields[type] != 0;
  if (header.is_known) {
    header.page.kind = kKinds[type];
    valid = ApplyKindHeader(kind_headers[kKindFields[type]], chunk, &header.page);
  }
  if (!valid) return Invalid("a page's header is damaged");
  return header;
}

}  // namespace hayfork::pq
