#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/index/bloom/filter_matrix.h"

namespace hayfork::packs {

/// Holds the values of a fragment, and fills filters from them without first finding the distinct
/// grams. Where ids make most grams distinct, that is several times quicker, because a filter fits
/// in the processor's cache and a table of its grams does not.
class GramText {
 public:
  /// There are so few possible grams up to this length that each can have a bit of its own.
  static constexpr int kShortLength = 3;
  /// A filter has more probes only if its grams repeat a lot, and then GramCollector is quicker.
  static constexpr int kMostProbes = 2;

  void Add(std::string_view value, bool fold);
  void Clear();
  int64_t size_bytes() const { return static_cast<int64_t>(size_ + 8 * ends_.size()); }

  /// Calls `visit` with each value, after any case folding.
  template <typename Visit>
  void ForEachValue(Visit visit) const {
    size_t begin = 0;
    for (const size_t end : ends_) {
      visit(std::string_view(text_.data() + begin, end - begin));
      begin = end;
    }
  }

  /// Adds the grams of the filter's length. The filter must have at most kMostProbes probes.
  void Fill(LooseFilter& filter) const;

  /// Returns a hash for each distinct gram of a short length. They are valid until the next call.
  std::span<const uint64_t> ShortHashes(int length);

 private:
  template <typename Visit>
  void ForEachGram(int length, Visit visit) const;
  template <int kProbes>
  void FillWith(LooseFilter& filter) const;

  /// This may be read up to kMaxGramBytes past `size_`.
  std::string text_;
  size_t size_ = 0;
  std::vector<size_t> ends_;
  /// A bit for each possible short gram. All are zero between calls.
  std::vector<uint64_t> seen_;
  std::vector<uint64_t> hashes_;
};

}  // namespace hayfork::packs
