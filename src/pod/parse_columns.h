// Reads what a spicepod says about a dataset's columns.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "pod/setting.h"
#include "pod/spec.h"

namespace hayfork {

/// The entries of `columns` that declare a type or forbid NULL.
arrow::Result<std::vector<ColumnSpec>> ParseColumnSpecs(const Setting& columns);

/// The columns of core/storage/file_metadata.h that the dataset's `metadata` enables.
arrow::Result<std::vector<std::string>> ParseMetadataColumns(const Setting& dataset);

/// A type as DuckDB spells it, given a spelling of Arrow's, PostgreSQL's or DuckDB's own.
std::string SqlSpellingOf(std::string_view type);

}  // namespace hayfork
