#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>

#include "core/index/fragment.h"
#include "hayfork/hash_index.h"

namespace hayfork {

/// A short cut from a row's number to its key and its location, in one load where FragmentList
/// takes eight. It knows only batches of plain 64-bit integers, and may lag behind the newest.
class IntegerPages {
 public:
  /// One batch. It has no rows where the short cut does not apply.
  struct alignas(32) Run {
    const int64_t* keys = nullptr;
    uint64_t partition_and_batch = 0;
    uint32_t first_row = 0;
    uint32_t rows = 0;
  };

  /// Null unless they are plain 64-bit integers.
  static const int64_t* ValuesOf(const arrow::ArrayData& keys);

  bool empty() const { return !pages_; }

  /// A run that is likely to hold `row`, which may be any number.
  const Run& Near(uint32_t row) const { return pages_[std::min(row >> shift_, last_page_)]; }

  /// Catches up with `fragments` once they have grown by a sixteenth.
  void Update(const FragmentList& fragments, const std::function<RowLocation(RowRef)>& locate);

 private:
  std::shared_ptr<const Run[]> pages_;
  uint32_t shift_ = 0;
  uint32_t last_page_ = 0;
  int64_t rows_ = 0;
};

}  // namespace hayfork
