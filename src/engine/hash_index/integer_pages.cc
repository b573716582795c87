#include "engine/hash_index/integer_pages.h"

#include <bit>

namespace hayfork {

const int64_t* IntegerPages::ValuesOf(const arrow::ArrayData& keys) {
  const arrow::Type::type id = keys.type->id();
  if (id != arrow::Type::INT64 && id != arrow::Type::TIMESTAMP) return nullptr;
  const auto* values = keys.GetValues<int64_t>(1);
  return reinterpret_cast<uintptr_t>(values) % alignof(int64_t) == 0 ? values : nullptr;
}

void IntegerPages::Update(const FragmentList& fragments,
                          const std::function<RowLocation(RowRef)>& locate) {
  if (fragments.num_rows() <= rows_ + rows_ / 16) return;
  rows_ = fragments.num_rows();
  // With 16 pages or more to the average batch, few rows lie outside their page's batch.
  shift_ = std::max<int>(10, std::bit_width(rows_ / fragments.size()) - 5);
  last_page_ = static_cast<uint32_t>((rows_ - 1) >> shift_);
  std::shared_ptr<Batch[]> pages(new Batch[last_page_ + 1]);
  for (uint32_t page = 0; page <= last_page_; ++page) {
    const RowId middle = (RowId{page} << shift_) + (RowId{1} << shift_) / 2;
    const RowRef row = fragments.Locate(std::min(middle, rows_ - 1));
    const arrow::ArrayData& keys = *row.fragment->batch()->column_data(0);
    const int64_t* values = ValuesOf(keys);
    if (values == nullptr) continue;
    const RowLocation at = locate(row);
    pages[page] = {values, at.partition | uint64_t{at.batch} << 32,
                   static_cast<uint32_t>(fragments.rows(row.ordinal).begin),
                   static_cast<uint32_t>(keys.length)};
  }
  pages_ = std::move(pages);
}

}  // namespace hayfork
