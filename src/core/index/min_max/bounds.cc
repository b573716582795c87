#include "core/index/min_max/bounds.h"

#include <algorithm>
#include <array>
#include <limits>
#include <string_view>

namespace hayfork {
namespace {

/// Bounds keep this many bytes past the prefix that they share, so that long paths and URLs are
/// still told apart.
constexpr size_t kDistinctBytes = 64;
constexpr size_t kMaxSharedBytes = 960;

Bounds OfWords(const ColumnView& column, RowRange rows) {
  Bounds bounds;
  uint64_t min = std::numeric_limits<uint64_t>::max();
  uint64_t max = 0;
  std::array<uint64_t, 512> words;
  for (RowId first = rows.begin; first < rows.end; first += std::ssize(words)) {
    const int64_t count = std::min<int64_t>(std::ssize(words), rows.end - first);
    column.Words(first, count, words.data());
    int64_t kept = count;
    if (column.may_have_nulls()) {
      kept = 0;
      for (int64_t i = 0; i < count; ++i) {
        words[kept] = words[i];
        kept += column.IsNull(first + i) ? 0 : 1;
      }
    }
    for (int64_t i = 0; i < kept; ++i) {
      min = std::min(min, words[i]);
      max = std::max(max, words[i]);
    }
    bounds.has_values |= kept > 0;
    bounds.has_nulls |= kept < count;
  }
  bounds.min = WordKey(min);
  bounds.max = WordKey(max);
  return bounds;
}

Bounds OfKeys(const ColumnView& column, RowRange rows) {
  Bounds bounds;
  KeyBuffer buffer;
  KeyBuffer min_buffer;
  KeyBuffer max_buffer;
  std::string_view min;
  std::string_view max;
  for (RowId row = rows.begin; row < rows.end; ++row) {
    if (column.IsNull(row)) {
      bounds.has_nulls = true;
      continue;
    }
    const std::string_view key = column.KeyAt(row, buffer);
    if (!bounds.has_values || key < min) min = column.KeyAt(row, min_buffer);
    if (!bounds.has_values || key > max) max = column.KeyAt(row, max_buffer);
    bounds.has_values = true;
  }
  const size_t shared = std::ranges::mismatch(min, max).in1 - min.begin();
  const size_t length = std::min(shared, kMaxSharedBytes) + kDistinctBytes;
  bounds.min = min.substr(0, length);
  // A start of nothing but 0xFF cannot be rounded up.
  std::optional<Key> above;
  if (max.size() > length) above = KeyAfterPrefix(max.substr(0, length));
  bounds.max = above ? std::move(*above) : Key(max);
  return bounds;
}

}  // namespace

Bounds Bounds::Of(const ColumnView& column, RowRange rows) {
  return column.is_word() ? OfWords(column, rows) : OfKeys(column, rows);
}

void Bounds::Include(const Bounds& other) {
  has_nulls |= other.has_nulls;
  if (!other.has_values) return;
  if (!has_values || other.min < min) min = other.min;
  if (!has_values || other.max > max) max = other.max;
  has_values = true;
}

bool Bounds::MayMatch(const Condition& condition) const {
  if (condition.test == Condition::kIsNull) return has_nulls;
  if (!has_values) return false;
  switch (condition.test) {
    case Condition::kIn: {
      const auto key = std::ranges::lower_bound(condition.keys, min);
      return key != condition.keys.end() && *key <= max;
    }
    case Condition::kNotIn:
      return min != max || !std::ranges::binary_search(condition.keys, min);
    case Condition::kRange:
      return condition.AboveLower(max) && condition.BelowUpper(min);
    default:
      return true;
  }
}

void Bounds::Write(ByteWriter& out) const {
  out.Number((has_values ? 1 : 0) | (has_nulls ? 2 : 0));
  if (!has_values) return;
  const size_t shared = std::ranges::mismatch(min, max).in1 - min.begin();
  out.String(min);
  out.Number(shared);
  out.String(std::string_view(max).substr(shared));
}

void Bounds::Read(ByteReader& in) {
  const int64_t flags = in.Number(3);
  has_values = (flags & 1) != 0;
  has_nulls = (flags & 2) != 0;
  if (!has_values) return;
  min = in.String();
  max.assign(min, 0, in.Number(std::ssize(min)));
  max.append(in.String());
}

int64_t Bounds::size_bytes() const {
  const auto on_heap = [](const Key& key) {
    return key.size() > Key().capacity() ? key.size() : 0;
  };
  return sizeof(Bounds) + on_heap(min) + on_heap(max);
}

}  // namespace hayfork
