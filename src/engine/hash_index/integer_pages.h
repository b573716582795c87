#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>

#include "core/index/fragment.h"
#include "hayfork/hash_index.h"

namespace hayfork {

/// Finds a row's key and location from its number in one memory load, where FragmentList takes
/// eight. It covers only batches of plain 64-bit integers, and may lack the newest batches.
class IntegerPages {
 public:
  /// Describes one batch. `rows` is 0 for a batch that is not covered.
  struct alignas(32) Batch {
    const int64_t* keys = nullptr;
    uint64_t partition_and_batch = 0;
    uint32_t first_row = 0;
    uint32_t rows = 0;
  };

  /// Returns the values of `keys`, or null unless they are plain 64-bit integers.
  static const int64_t* ValuesOf(const arrow::ArrayData& keys);

  bool empty() const { return !pages_; }

  /// Returns a batch that is likely to hold `row`, which may be any number.
  const Batch& Near(uint32_t row) const { return pages_[std::min(row >> shift_, last_page_)]; }

  /// Catches up with `fragments` once they have grown by a sixteenth.
  void Update(const FragmentList& fragments, const std::function<RowLocation(RowRef)>& locate);

 private:
  std::shared_ptr<const Batch[]> pages_;
  uint32_t shift_ = 0;
  uint32_t last_page_ = 0;
  int64_t rows_ = 0;
};

}  // namespace hayfork
