// Hive partitioning: folders named `column=value`.

#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/storage/file_system.h"

namespace hayfork {

/// The value of a folder whose rows have NULL in its column.
inline constexpr std::string_view kNoPartitionValue = "__HIVE_DEFAULT_PARTITION__";

struct PartitionColumn {
  std::shared_ptr<arrow::Field> field;
  /// A value for each file. NULL where its path lacks the column or says
  /// `__HIVE_DEFAULT_PARTITION__`.
  std::shared_ptr<arrow::Array> values;
};

/// Returns the column that a folder's name gives a value to, URL-decoded. It is empty unless the
/// name has the form `column=value`.
std::string PartitionName(std::string_view folder);

/// The `column=value` folders on the way to a file, outermost first and as they are written: those
/// below `root`, and those in which `root` ends. `root` may be the file itself.
std::vector<std::string_view> PartitionFolders(std::string_view path, std::string_view root);

/// The columns that those folders name, URL-decoded. A column is BIGINT or DATE if that keeps every
/// value as it is written, and otherwise VARCHAR.
arrow::Result<std::vector<PartitionColumn>> FindPartitions(std::span<const FileInfo> files,
                                                           std::string_view root);

/// Whether a folder's value is how some writers spell NULL. It counts as that unless other values
/// make the column text.
bool MayMeanNull(std::string_view value);

/// Equal for two of PartitionFolders whose values allow their column the same types.
std::string PartitionKind(std::string_view folder);

}  // namespace hayfork
