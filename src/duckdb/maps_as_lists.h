// DuckDB's Arrow importer refuses a map that repeats a key, although Parquet files have such maps
// and DuckDB's own reader takes them. So maps are imported as lists of entries, which have the same
// layout, and become maps again in the scan's output.

#pragma once

#include <memory>

#include <arrow/type_fwd.h>

#include "duckdb/errors.h"

namespace hayfork {

/// The same array, with each map, also in structs and lists, typed as a list of its entries.
std::shared_ptr<arrow::ArrayData> MapsAsLists(const std::shared_ptr<arrow::ArrayData>& data);

/// Makes `output` hold the rows of `source`, whose type differs at most by MapsAsLists. Only the
/// offsets and NULLs of the maps and their parents are copied. Throws.
void ReferenceWithMaps(const duck::Vector& source, duck::Vector output);

}  // namespace hayfork
