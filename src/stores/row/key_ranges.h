#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "core/predicate/predicate.h"
#include "stores/row/row_key.h"

namespace hayfork::rowstore {

/// The encoded keys from `begin` up to, but not including, `end`.
struct KeyRange {
  std::string begin{kFirstPart};
  std::string end{kPastParts};
  /// How many leading columns all keys in the range have in common with `begin`. If that is all
  /// columns, the range is one key.
  size_t fixed = 0;

  bool operator==(const KeyRange&) const = default;
};

/// Returns ranges that include the key of every row on which `predicate` is true. They ascend and
/// do not overlap.
std::vector<KeyRange> RangesOf(const Predicate& predicate, const KeyCodec& keys);

}  // namespace hayfork::rowstore
