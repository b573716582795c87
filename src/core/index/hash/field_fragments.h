#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <arrow/status.h>

#include "core/index/fragment.h"
#include "core/predicate/field.h"

namespace hayfork {

/// The values of some nested fields of a table, as fragments of their own with a column for each
/// field. Values keep their numbers as the table grows. Copies share storage.
class FieldFragments {
 public:
  /// Follows `table`, of which the first `unchanged` fragments are as at the last call.
  arrow::Status Follow(const FragmentList& table, size_t unchanged,
                       std::span<const FieldRef> fields);

  const FragmentList& values() const { return values_; }
  /// The table's row that holds a value.
  RowId RowOf(RowId value) const;
  /// What it keeps beside the table's own arrays.
  int64_t size_bytes() const;

 private:
  struct Origin {
    RowId first_row = 0;
    /// As in FieldValues; null when each row has one value.
    std::shared_ptr<const std::vector<int32_t>> starts;
    int64_t bytes = 0;
  };

  FragmentList values_;
  SharedVector<Origin> origins_;
};

}  // namespace hayfork
