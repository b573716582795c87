// An element starts with a tag byte, whose low two bits give its kind:
//
//   llllll00 [length] bytes    a literal of l + 1 bytes; from l = 60, l - 59 bytes hold the length
//   ooolll01 o                 a copy of l + 4 bytes from o bytes back
//   llllll10 o o               a copy of l + 1 bytes
//   llllll11 o o o o           the same

#include "core/parquet/snappy_block.h"

#include <algorithm>
#include <array>

namespace hayfork::pq {
namespace {

/// For each tag, its length in the low byte and the high bits of its offset above. Tags that the
/// quick loop leaves alone have a length that no offset can reach.
struct SnappyTag {
  uint32_t length;
  uint16_t offset_mask;
  uint16_t offset_high;
};

constexpr auto kSnappyTags = [] {
  constexpr uint32_t kNever = 1 << 20;
  std::array<SnappyTag, 256> tags{};
  for (uint32_t tag = 0; tag < 256; ++tag) {
    const uint32_t high = tag >> 2;
    // A literal pretends to have an offset, so that one test serves every kind.
    if (tag % 4 == 0) tags[tag] = {high < 60 ? high + 1 : kNever, 0, 64};
    if (tag % 4 == 1) tags[tag] = {high % 8 + 4, 0xFF, static_cast<uint16_t>(tag >> 5 << 8)};
    if (tag % 4 == 2) tags[tag] = {high + 1, 0xFFFF, 0};
    if (tag % 4 == 3) tags[tag] = {kNever, 0, 0};
  }
  return tags;
}();

/// `kind == 0 ? literal : copy`. Literals and copies alternate unpredictably, and compilers would
/// branch on them.
template <typename T>
[[gnu::always_inline]] inline T ByKind(size_t kind, T literal, T copy) {
#ifdef __x86_64__
  asm("test %1, %1\n\tcmovz %2, %0" : "+r"(copy) : "r"(kind), "r"(literal) : "cc");
  return copy;
#else
  return kind == 0 ? literal : copy;
#endif
}

/// The two may overlap.
[[gnu::always_inline]] inline void Move32(uint8_t* to, const uint8_t* from) {
  using Half = uint8_t __attribute__((vector_size(16)));
  const Half low = LoadLittle<Half>(from);
  const Half high = LoadLittle<Half>(from + 16);
  std::memcpy(to, &low, 16);
  std::memcpy(to + 16, &high, 16);
}

/// Decodes elements of up to 64 bytes that do not overlap their source, until it meets another or
/// nears the input's end. It may pass `target` by an element.
void DecodeShortElements(Bytes in, uint8_t* out, size_t target, SnappyProgress* progress) {
  constexpr size_t kInputMargin = 66;
  size_t op = progress->out;
  if (op < 64 || in.size() - progress->in <= kInputMargin) return;
  const uint8_t* ip = in.data() + progress->in;
  const uint8_t* const ip_limit = in.data() + in.size() - kInputMargin;
  size_t tag = *ip;
  while (ip < ip_limit && op < target) {
    const SnappyTag& entry = kSnappyTags[tag];
    const size_t length = entry.length;
    const size_t offset = (LoadLittle<uint16_t>(ip + 1) & entry.offset_mask) | entry.offset_high;
    if (offset < length || offset > op) [[unlikely]] {
      break;
    }
    const size_t kind = tag & 3;
    const auto* from = ByKind<const uint8_t*>(kind, ip + 1, out + op - offset);
    const size_t step = ByKind(kind, (tag >> 2) + 1, kind);
    tag = ip[step + 1];
    ip += step + 1;
    Move32(out + op, from);
    if (length > 32) [[unlikely]] {
      Move32(out + op + 32, from + 32);
    }
    op += length;
  }
  *progress = {static_cast<int32_t>(ip - in.data()), static_cast<int32_t>(op)};
}

int64_t ReadSnappyNumber(int bytes, ByteReader& reader) {
  int64_t value = 0;
  for (int i = 0; i < bytes; ++i) value |= int64_t{reader.Byte()} << (8 * i);
  return value;
}

int64_t ReadLiteralLength(int tag, ByteReader& reader) {
  const int high = tag >> 2;
  return (high < 60 ? high : ReadSnappyNumber(high - 59, reader)) + 1;
}

bool DecodeAnyElement(Bytes in, uint8_t* out, int32_t size, SnappyProgress* progress) {
  ByteReader reader(in.subspan(progress->in));
  const int tag = reader.Byte();
  const int kind = tag & 3;
  int64_t length = kind == 0 ? ReadLiteralLength(tag, reader) : (tag >> 2) + 1;
  uint8_t* const to = out + progress->out;
  if (kind == 0) {
    const Bytes literal = reader.Take(length);
    if (!reader.ok() || length > size - progress->out) return false;
    std::memcpy(to, literal.data(), length);
  } else {
    if (kind == 1) length = kSnappyTags[tag].length;
    const int64_t offset = ReadSnappyNumber(1 << (kind - 1), reader) | kSnappyTags[tag].offset_high;
    if (!reader.ok() || offset == 0 || offset > progress->out) return false;
    if (length > size - progress->out) return false;
    // The source repeats with a period of `offset`, so each round can copy twice as much.
    for (int64_t done = 0; done < length;) {
      const int64_t step = std::min(offset + done, length - done);
      std::memcpy(to + done, to - offset, step);
      done += step;
    }
  }
  progress->in = static_cast<int32_t>(reader.rest().data() - in.data());
  progress->out += static_cast<int32_t>(length);
  return true;
}

}  // namespace

bool DecodeSnappyBlock(Bytes in, uint8_t* out, int32_t size, int32_t target,
                       SnappyProgress* progress) {
  while (progress->out < target) {
    DecodeShortElements(in, out, target, progress);
    if (progress->out < target && !DecodeAnyElement(in, out, size, progress)) return false;
  }
  return progress->out <= size;
}

bool IsOneSnappyLiteral(Bytes in, int32_t size) {
  ByteReader reader(in);
  const int tag = reader.Byte();
  if (tag % 4 != 0) return false;
  return ReadLiteralLength(tag, reader) == size && reader.ok() && std::ssize(reader.rest()) == size;
}

bool DecodeSnappy(Bytes in, uint8_t* out, int32_t size) {
  ByteReader preamble(in);
  if (preamble.Number(INT32_MAX) != size || !preamble.ok()) return false;
  SnappyProgress progress;
  return DecodeSnappyBlock(preamble.rest(), out, size, size, &progress) &&
         progress.in == std::ssize(preamble.rest());
}

}  // namespace hayfork::pq
