#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "core/predicate/predicate.h"
#include "stores/row/row_key.h"

namespace hayfork::rowstore {

/// Encoded keys, from `begin` up to `end`.
struct KeyRange {
  std::string begin{kFirstPart};
  std::string end{kPastParts};
  /// All of them start with the first this many parts of `begin`. With all parts, it is one key.
  size_t fixed = 0;

  bool operator==(const KeyRange&) const = default;
};

/// Ascending, not overlapping, and with the key of every row on which `predicate` is true.
std::vector<KeyRange> RangesOf(const Predicate& predicate, const KeyCodec& keys);

}  // namespace hayfork::rowstore
