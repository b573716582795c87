#include "core/index/ngram/grams.h"

#include <algorithm>
#include <utility>

#include "core/base/bytes.h"
#include "core/base/hash.h"
#include "core/predicate/fold_case.h"

namespace hayfork {
namespace {

/// Only this much of a needle is tested, since more would cost more than it tells.
constexpr size_t kMaxNeedleBytes = 512;

}  // namespace

// Each place in a value adds only the longest gram that fits there. The shorter ones are then
// taken from the starts of the distinct longer ones, which are far fewer than the places.
void GramCollector::Collect(const ColumnView& column, RowRange rows, std::span<const int> lengths,
                            bool fold) {
  Clear();
  std::string_view last;
  for (RowId row = rows.begin; row < rows.end; ++row) {
    if (column.IsNull(row)) continue;
    const std::string_view value = column.Bytes(row);
    if (value != last) AddValue(value, lengths, fold);
    last = value;
  }
  Finish(lengths);
}

void GramCollector::Clear() {
  for (DistinctWords& grams : grams_) grams.Clear();
}

void GramCollector::Finish(std::span<const int> lengths) {
  for (size_t i = 1; i < lengths.size(); ++i) {
    const uint64_t mask = GramMask(lengths[i]);
    const std::span<const uint64_t> longer = grams_[i - 1].Words();
    grams_[i].AddEach(0, longer.size(), [=](size_t at) { return longer[at] & mask; });
  }
}

void GramCollector::AddValue(std::string_view value, std::span<const int> lengths, bool fold) {
  if (text_.size() < value.size() + kMaxGramBytes) text_.resize(value.size() + kMaxGramBytes);
  char* const text = text_.data();
  const size_t size = fold ? FoldCase(value, text) : value.copy(text, value.size());
  size_t begin = 0;
  for (size_t i = 0; i < lengths.size(); ++i) {
    if (std::cmp_less(size, lengths[i])) continue;
    const size_t end = size - lengths[i] + 1;
    const uint64_t mask = GramMask(lengths[i]);
    grams_[i].AddEach(begin, end,
                      [=](size_t at) { return LoadLittle<uint64_t>(text + at) & mask; });
    begin = end;
  }
}

std::span<const uint64_t> GramCollector::Hashes(size_t i) {
  const std::span<const uint64_t> grams = grams_[i].Words();
  hashes_.resize(grams.size());
  std::ranges::transform(grams, hashes_.begin(), [](uint64_t gram) { return HashWord(gram); });
  return hashes_;
}

NeedleGrams::NeedleGrams(std::string_view needle, bool fold) {
  needle = needle.substr(0, kMaxNeedleBytes);
  std::string text = fold ? FoldCase(WholeCharacters(needle)) : std::string(needle);
  const size_t size = text.size();
  text.resize(size + kMaxGramBytes);
  hashes_.reserve(size * kMaxGramBytes);
  for (int length = 1; length <= kMaxGramBytes; ++length) {
    for (size_t at = 0; at + length <= size; ++at) {
      hashes_.push_back(HashWord(LoadLittle<uint64_t>(text.data() + at) & GramMask(length)));
    }
    ends_[length] = hashes_.size();
  }
}

}  // namespace hayfork
