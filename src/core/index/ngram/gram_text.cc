#include "core/index/ngram/gram_text.h"

#include "core/index/ngram/grams.h"
#include "core/predicate/fold_case.h"

namespace hayfork::packs {

void GramText::Add(std::string_view value, bool fold) {
  const size_t needed = size_ + value.size() + kMaxGramBytes;
  if (text_.size() < needed) text_.resize(needed + needed / 2);
  char* const out = text_.data() + size_;
  size_ += fold ? FoldCase(value, out) : value.copy(out, value.size());
  ends_.push_back(size_);
}

void GramText::Clear() {
  size_ = 0;
  ends_.clear();
}

template <typename Visit>
void GramText::ForEachGram(int length, Visit visit) const {
  const uint64_t mask = GramMask(length);
  ForEachValue([=](std::string_view value) {
    for (size_t at = 0; at + length <= value.size(); ++at) {
      visit(LoadLittle<uint64_t>(value.data() + at) & mask);
    }
  });
}

template <int kProbes>
void GramText::FillWith(LooseFilter& filter) const {
  ForEachGram(filter.of.tag, [shape = filter.of.shape, words = filter.words.data()](uint64_t gram) {
    uint64_t hash = HashWord(gram);
    for (int i = 0; i < kProbes; ++i) {
      const uint64_t bit = shape.NextBit(hash);
      words[bit / 64] |= uint64_t{1} << (bit % 64);
    }
  });
}

void GramText::Fill(LooseFilter& filter) const {
  static_assert(kMostProbes == 2);
  filter.of.shape.probes == 1 ? FillWith<1>(filter) : FillWith<2>(filter);
}

std::span<const uint64_t> GramText::ShortHashes(int length) {
  const size_t words = size_t{1} << (8 * length - 6);
  if (seen_.size() < words) seen_.resize(words);
  hashes_.clear();
  uint64_t* const seen = seen_.data();
  ForEachGram(length, [&](uint64_t gram) {
    const uint64_t bit = uint64_t{1} << (gram % 64);
    if ((seen[gram / 64] & bit) != 0) [[likely]] {
      return;
    }
    seen[gram / 64] |= bit;
    hashes_.push_back(gram);
  });
  for (uint64_t& gram : hashes_) {
    seen[gram / 64] = 0;
    gram = HashWord(gram);
  }
  return hashes_;
}

}  // namespace hayfork::packs
