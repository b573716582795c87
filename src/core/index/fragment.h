// Holds rows in memory, and finds a row's values from its number.

#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <arrow/record_batch.h>

#include "core/base/shared_vector.h"
#include "core/index/row_set.h"
#include "core/predicate/column_view.h"

namespace hayfork {

/// An immutable range of rows in memory: an Arrow batch, with a view of each column.
class Fragment {
 public:
  explicit Fragment(std::shared_ptr<arrow::RecordBatch> batch);

  const std::shared_ptr<arrow::RecordBatch>& batch() const { return batch_; }
  const ColumnView& column(int i) const { return columns_[i]; }
  int num_columns() const { return static_cast<int>(columns_.size()); }
  int64_t num_rows() const { return batch_->num_rows(); }

 private:
  std::vector<ColumnView> columns_;
  std::shared_ptr<arrow::RecordBatch> batch_;
};

/// Points to one row of a fragment. The code that hands it out keeps the fragment alive.
struct RowRef {
  const Fragment* fragment = nullptr;
  int32_t offset = 0;
  /// The fragment's position in its list.
  int32_t ordinal = 0;
};

/// A list of fragments, whose rows are numbered from 0 throughout. Copies share their storage, in
/// the way that copies of a SharedVector do.
class FragmentList {
 public:
  /// A row number must fit in 31 bits, because the hash index uses the 32nd as a flag.
  static constexpr int64_t kMaxRows = (int64_t{1} << 31) - 1;

  size_t size() const { return entries_.size(); }
  int64_t num_rows() const { return num_rows_; }
  const Fragment& operator[](size_t i) const { return *entries_[i].fragment; }
  const std::shared_ptr<const Fragment>& Share(size_t i) const { return entries_[i].fragment; }
  RowRange rows(size_t i) const { return entries_[i].rows; }

  /// `row` must be below num_rows().
  RowRef Locate(RowId row) const {
    size_t i = pages_[row >> kPageBits];
    if (row >= entries_[i].rows.end) [[unlikely]] {
      i = SearchAfter(i, row);
    }
    const Entry& entry = entries_[i];
    return {entry.fragment.get(), static_cast<int32_t>(row - entry.rows.begin),
            static_cast<int32_t>(i)};
  }

  /// Adds a fragment at the end. It fails if the list would exceed kMaxRows.
  arrow::Status Append(std::shared_ptr<const Fragment> fragment);
  arrow::Status Append(std::shared_ptr<arrow::RecordBatch> batch) {
    return Append(std::make_shared<const Fragment>(std::move(batch)));
  }

  /// Keeps the first `count` fragments.
  void Truncate(size_t count);

 private:
  static constexpr int kPageBits = 12;

  struct Entry {
    std::shared_ptr<const Fragment> fragment;
    RowRange rows;
  };

  size_t SearchAfter(size_t i, RowId row) const;

  SharedVector<Entry> entries_;
  /// For each 2^kPageBits rows, the fragment that holds the first of them.
  SharedVector<uint32_t> pages_;
  int64_t num_rows_ = 0;
};

}  // namespace hayfork
