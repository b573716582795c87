#include "core/index/fragment.h"

#include <utility>

#include "core/base/error.h"

namespace hayfork {

Fragment::Fragment(std::shared_ptr<arrow::RecordBatch> batch) : batch_(std::move(batch)) {
  columns_.reserve(batch_->num_columns());
  for (const auto& column : batch_->column_data()) columns_.emplace_back(*column);
}

arrow::Status FragmentList::Append(std::shared_ptr<const Fragment> fragment) {
  if (fragment->num_rows() > kMaxRows - num_rows_) {
    return Invalid("at most {} rows fit in memory under one index or table", kMaxRows);
  }
  const RowRange rows{num_rows_, num_rows_ + fragment->num_rows()};
  while (static_cast<RowId>(pages_.size() << kPageBits) < rows.end) {
    pages_.PushBack(static_cast<uint32_t>(entries_.size()));
  }
  entries_.PushBack({std::move(fragment), rows});
  num_rows_ = rows.end;
  return arrow::Status::OK();
}

void FragmentList::Truncate(size_t count) {
  entries_.Truncate(count);
  num_rows_ = count == 0 ? 0 : entries_.back().rows.end;
  pages_.Truncate((num_rows_ + (1 << kPageBits) - 1) >> kPageBits);
}

size_t FragmentList::SearchAfter(size_t i, RowId row) const {
  const size_t next_page = (row >> kPageBits) + 1;
  size_t low = i + 1;
  size_t high = next_page < pages_.size() ? pages_[next_page] : entries_.size() - 1;
  while (low < high) {
    const size_t middle = (low + high) / 2;
    if (row < entries_[middle].rows.end) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

}  // namespace hayfork
