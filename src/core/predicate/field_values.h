#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/predicate/field.h"

namespace hayfork {

/// The values of one field in a range of rows.
struct FieldValues {
  /// One value for each row or, for a list's elements, the elements of all rows.
  std::shared_ptr<arrow::ArrayData> data;
  /// For a list's elements, row i has those from starts[i] up to starts[i + 1]. A NULL list has
  /// none.
  std::vector<int32_t> starts;
};

/// Extracts the values at `path`, which must fit the column's type. Only a map's entries and a
/// function's results take memory of their own.
arrow::Result<FieldValues> ExtractField(const arrow::ArrayData& column,
                                        std::span<const FieldStep> path);

}  // namespace hayfork
