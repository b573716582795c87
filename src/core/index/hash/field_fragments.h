#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <arrow/status.h>

#include "core/index/fragment.h"
#include "core/index/index.h"
#include "core/predicate/field.h"

namespace hayfork {

/// Holds the values of some nested fields of a table as fragments of their own, with a column for
/// each field. A value keeps its number as the table grows. Copies share their storage.
class FieldFragments {
 public:
  /// Catches up with `table`, whose first `unchanged` fragments are the same as in the last call.
  arrow::Status Follow(const FragmentList& table, size_t unchanged,
                       std::span<const FieldRef> fields);

  const FragmentList& values() const { return values_; }
  /// Returns the table's row that holds a value.
  RowId RowOf(RowId value) const;
  /// Returns the memory that it uses beyond the table's own arrays.
  int64_t size_bytes() const;

 private:
  struct Origin {
    RowId first_row = 0;
    /// As FieldValues::starts. It is null when each row has exactly one value.
    std::shared_ptr<const std::vector<int32_t>> starts;
    int64_t bytes = 0;
  };

  FragmentList values_;
  SharedVector<Origin> origins_;
};

/// Returns fragments that hold the key of each of `rows` under `index`, which must not be on a
/// list's elements. For an index on whole columns, those are the rows themselves.
arrow::Result<FragmentList> KeyFragments(const IndexDefinition& index, const FragmentList& rows);

/// Returns the column of such fragments that holds each of the index's fields.
std::vector<int> KeyPlaces(const IndexDefinition& index);

}  // namespace hayfork
