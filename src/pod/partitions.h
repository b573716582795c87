// Hive partitioning: folders named `column=value`.

#pragma once

#include <memory>
#include <string>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "pod/source.h"

namespace hayfork {

struct PartitionColumn {
  std::shared_ptr<arrow::Field> field;
  /// One for each file of the source. NULL where the file's path lacks the column.
  std::vector<std::shared_ptr<arrow::Scalar>> values;
};

/// The columns that the folders below the source's root name, outermost first; none unless the
/// source asks for them. A column is BIGINT or DATE if that keeps every value as it is written,
/// and otherwise VARCHAR.
arrow::Result<std::vector<PartitionColumn>> FindPartitions(const Source& source);

}  // namespace hayfork
