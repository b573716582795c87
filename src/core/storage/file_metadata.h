// Columns that describe the file in which a row lies. They have the names and types that Spice
// gives them.

#pragma once

#include <span>
#include <string_view>

#include <arrow/result.h>

#include "core/storage/file_system.h"
#include "core/storage/partitions.h"

namespace hayfork {

/// When the file was last modified, as a TIMESTAMPTZ.
inline constexpr std::string_view kLastModifiedColumn = "_last_modified";
/// The file's URL, as a VARCHAR.
inline constexpr std::string_view kLocationColumn = "_location";
/// The file's size in bytes, as a UBIGINT.
inline constexpr std::string_view kSizeColumn = "_size";

/// Builds the column `name`, which is one of the three above, with a value for each of `files`.
arrow::Result<PartitionColumn> MetadataColumn(std::string_view name,
                                              std::span<const FileInfo> files);

}  // namespace hayfork
