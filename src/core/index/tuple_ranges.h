// Turns conditions on the fields of an index into ranges of its tuples.

#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/index/byte_strings.h"
#include "core/index/index.h"
#include "core/index/tuple.h"

namespace hayfork {

/// A list of ascending TupleRanges that do not overlap, held compactly since there may be millions.
struct TupleRanges {
  ByteStrings lows;
  ByteStrings highs;

  size_t size() const { return lows.size(); }

  /// Calls `visit(begin, end)` for the positions of an ascending list that lie in each range, from
  /// range number `first` on. The shorter of the two lists decides how long it takes.
  template <typename Visit>
  void ForEachMatch(const ByteStrings& entries, size_t first, Visit visit) const {
    size_t end = 0;
    for (size_t i = first; i < size() && end < entries.size();) {
      const size_t begin = end == 0 ? entries.LowerBound(lows[i]) : entries.Gallop(lows[i], end);
      end = entries.Gallop(highs[i], begin);
      if (begin < end) visit(begin, end);
      if (end < entries.size()) i = highs.Gallop(entries[end], i + 1);
    }
  }
};

/// Fills `ranges` with the tuples that may satisfy all of `conditions`: it follows fields that are
/// fixed by =, IN or IS NULL, and then a range. It makes at most `most` ranges. Returns why it
/// cannot narrow the first field, as in a ProbeResult, or else "".
std::string_view ChooseRanges(std::span<const FieldRef> fields, Conjunction conditions,
                              int64_t most, TupleRanges* ranges);

/// Returns ascending ranges that hold the tuple of each row on which a relaxed predicate is true.
/// It follows OR as well as AND, and so finds where a page of a keyset begins.
std::vector<TupleRange> RangesWhere(std::span<const FieldRef> fields, const Predicate& relaxed);

}  // namespace hayfork
