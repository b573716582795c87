#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/predicate/field.h"

namespace hayfork {

/// What one field holds in a run of rows.
struct FieldValues {
  /// A value for each row, or else all the rows' elements.
  std::shared_ptr<arrow::ArrayData> data;
  /// For a list's elements: row i has those from starts[i] up to starts[i + 1]. A NULL list has
  /// none.
  std::vector<int32_t> starts;
};

/// `column` has a type that `path` fits. Only a map's entries need to be copied.
arrow::Result<FieldValues> ExtractField(const arrow::ArrayData& column,
                                        std::span<const FieldStep> path);

}  // namespace hayfork
