#include "core/index/byte_strings.h"

#include <algorithm>
#include <span>

#include "core/base/prefetch.h"
#include "core/predicate/key.h"

namespace hayfork {
namespace {

/// A string's position, and the eight of its bytes that the sort is comparing.
struct SortItem {
  uint64_t word = 0;
  size_t position = 0;
};

/// Strings that agree in this many words are compared whole, which bounds the recursion.
constexpr int kMostSortedWords = 8;

/// Sorts strings that agree in their first `depth` bytes, a word at a time, so that a comparison
/// seldom leaves the array of items.
void SortItems(const ByteStrings& strings, std::span<SortItem> items, size_t depth, int words) {
  if (words == kMostSortedWords) {
    std::ranges::sort(items, {}, [&](const SortItem& item) { return strings[item.position]; });
    return;
  }
  const auto rest = [&](const SortItem& item) {
    const std::string_view bytes = strings[item.position];
    return bytes.substr(std::min(depth, bytes.size()));
  };
  std::string_view shared = rest(items.front());
  for (const SortItem& item : items) shared = shared.substr(0, SharedLength(shared, rest(item)));
  if (shared.size() == rest(items.front()).size()) return;
  depth += shared.size();
  for (SortItem& item : items) {
    char bytes[sizeof(item.word)] = {};
    rest(item).copy(bytes, sizeof(bytes));
    item.word = LoadWord(bytes);
  }
  std::sort(items.begin(), items.end(),
            [](const SortItem& a, const SortItem& b) { return a.word < b.word; });
  for (size_t begin = 0, end = 0; begin < items.size(); begin = end) {
    while (end < items.size() && items[end].word == items[begin].word) ++end;
    if (end - begin == 1) continue;
    SortItems(strings, items.subspan(begin, end - begin), depth + sizeof(uint64_t), words + 1);
  }
}

}  // namespace

size_t SharedLength(std::string_view a, std::string_view b) {
  const size_t most = std::min(a.size(), b.size());
  size_t length = 0;
  while (length < most && a[length] == b[length]) ++length;
  return length;
}

void ByteStrings::Add(std::string_view bytes) {
  if (size_ == 0) stride_ = bytes.size();
  if (starts_.empty() && bytes.size() != stride_) {
    for (size_t i = 0; i <= size_; ++i) starts_.push_back(i * stride_);
  }
  bytes_.append(bytes);
  if (!starts_.empty()) starts_.push_back(bytes_.size());
  ++size_;
}

size_t ByteStrings::Search(std::string_view bound, size_t begin, size_t end) const {
  while (begin < end) {
    const size_t middle = begin + (end - begin) / 2;
    // The next step's cache miss overlaps this one's.
    PrefetchLine((*this)[(begin + middle) / 2].data());
    PrefetchLine((*this)[(middle + end) / 2].data());
    if ((*this)[middle] < bound) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

size_t ByteStrings::Gallop(std::string_view bound, size_t from) const {
  size_t step = 1;
  for (; from + step <= size_ && (*this)[from + step - 1] < bound; step *= 2) from += step;
  return Search(bound, from, std::min(from + step - 1, size_));
}

ByteStrings ByteStrings::Sorted() const {
  std::vector<SortItem> items(size_);
  for (size_t i = 0; i < size_; ++i) items[i].position = i;
  if (size_ > 1) SortItems(*this, items, 0, 0);
  ByteStrings sorted;
  sorted.Reserve(total_length());
  sorted.starts_.reserve(starts_.size());
  for (const SortItem& item : items) sorted.Add((*this)[item.position]);
  return sorted;
}

ByteStrings ByteStrings::Merge(const ByteStrings& a, const ByteStrings& b) {
  ByteStrings merged;
  merged.Reserve(a.total_length() + b.total_length());
  if (!a.starts_.empty() || !b.starts_.empty()) merged.starts_.reserve(a.size() + b.size() + 1);
  for (size_t i = 0, k = 0; i < a.size() || k < b.size();) {
    merged.Add(k == b.size() || (i < a.size() && a[i] <= b[k]) ? a[i++] : b[k++]);
  }
  return merged;
}

}  // namespace hayfork
