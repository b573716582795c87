#pragma once

#include <vector>

#include <arrow/result.h>

#include "engine/advice/trial.h"

namespace hayfork {

/// Returns the paths inside a sampled column of `type` that lead to values with keys. They take in
/// every struct member and list, and those entries of a map that most rows have.
arrow::Result<std::vector<FieldPath>> FindInnerFields(const ColumnSample& sample,
                                                      const arrow::DataType& type);

}  // namespace hayfork
