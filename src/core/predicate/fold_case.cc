#include "core/predicate/fold_case.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>

#include <utf8proc.h>

#include "core/base/names.h"
#include "core/predicate/fold_table.h"

namespace hayfork {
namespace {

constexpr uint64_t kEachByte = 0x0101010101010101;
constexpr uint64_t kHighBits = 0x80 * kEachByte;

/// Lowers eight ASCII bytes. Each sum carries into a byte's high bit from a given letter on.
uint64_t LowerAscii(uint64_t bytes) {
  const uint64_t from_a = bytes + (0x80 - 'A') * kEachByte;
  const uint64_t past_z = bytes + (0x7F - 'Z') * kEachByte;
  return bytes | ((from_a & ~past_z & kHighBits) >> 2);
}

int32_t MapCodePoint(std::span<const internal::FoldRun> runs, int32_t point) {
  const auto run = std::ranges::lower_bound(runs, point, {}, &internal::FoldRun::last);
  const bool folds =
      run != runs.end() && point >= run->first && (point - run->first) % run->step == 0;
  return folds ? point + run->shift : point;
}

bool IsContinuation(char byte) { return (static_cast<uint8_t>(byte) & 0xC0) == 0x80; }

/// Lowers ASCII, and maps the other characters by `runs`. Returns the length of the result.
size_t MapCase(std::span<const internal::FoldRun> runs, std::string_view text, char* out) {
  size_t length = 0;
  while (!text.empty()) {
    uint64_t bytes = kHighBits;
    if (text.size() >= sizeof(bytes)) std::memcpy(&bytes, text.data(), sizeof(bytes));
    if ((bytes & kHighBits) == 0) {
      bytes = LowerAscii(bytes);
      std::memcpy(out + length, &bytes, sizeof(bytes));
      length += sizeof(bytes);
      text.remove_prefix(sizeof(bytes));
      continue;
    }
    int32_t point = 0;
    const auto* first = reinterpret_cast<const uint8_t*>(text.data());
    const auto width = *first < 0x80 ? 1 : utf8proc_iterate(first, std::ssize(text), &point);
    if (width > 1) {
      length +=
          utf8proc_encode_char(MapCodePoint(runs, point), reinterpret_cast<uint8_t*>(out + length));
      text.remove_prefix(width);
    } else {
      out[length++] = AsciiLower(text.front());
      text.remove_prefix(1);
    }
  }
  return length;
}

}  // namespace

size_t FoldCase(std::string_view text, char* out) {
  return MapCase(internal::kFoldRuns, text, out);
}

std::string FoldCase(std::string_view text) {
  std::string folded(text.size(), '\0');
  folded.resize(FoldCase(text, folded.data()));
  return folded;
}

void LowerCase(std::string_view text, std::string* lowered) {
  // At worst, a character of two bytes becomes one of three.
  lowered->resize(text.size() + text.size() / 2);
  lowered->resize(MapCase(internal::kLowerRuns, text, lowered->data()));
}

std::string LowerCase(std::string_view text) {
  std::string lowered;
  LowerCase(text, &lowered);
  return lowered;
}

std::string_view WholeCharacters(std::string_view text) {
  while (!text.empty() && IsContinuation(text.front())) text.remove_prefix(1);
  if (text.empty()) return text;
  size_t lead = text.size() - 1;
  while (IsContinuation(text[lead])) --lead;
  const size_t width = std::countl_one(static_cast<uint8_t>(text[lead]));
  return lead + width > text.size() ? text.substr(0, lead) : text;
}

}  // namespace hayfork
