// Reads what a spicepod says about a dataset's columns.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "pod/setting.h"
#include "pod/spec.h"

namespace hayfork {

/// Parses the entries of `columns` that declare a type or forbid NULL.
arrow::Result<std::vector<ColumnSpec>> ParseColumnSpecs(const Setting& columns);

/// Returns the columns of core/storage/file_metadata.h that the dataset's `metadata` enables.
arrow::Result<std::vector<std::string>> ParseMetadataColumns(const Setting& dataset);

/// Translates the name of a type from Arrow's, PostgreSQL's or DuckDB's spelling into DuckDB's.
std::string SqlSpellingOf(std::string_view type);

}  // namespace hayfork
