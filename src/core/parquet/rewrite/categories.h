// Handles categorical columns, whose dictionaries are part of their meaning. Arrow and pandas take
// the order of the categories from the dictionary, and write every category into every dictionary,
// even if no row has it.

#pragma once

#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/parquet/rewrite/old_file.h"

namespace hayfork {

using Categories = std::set<std::string, std::less<>>;

/// Returns the values that the file's categorical columns list, whether or not a row has them.
arrow::Result<Categories> ListCategories(InputFile& file, const ReadContext& context);

/// Takes out of `values` those that a kept, or a dropped, row of the file has in any text column.
arrow::Status RemoveValuesOfRows(InputFile& file, const DeadRows& dropped,
                                 pq::ChunkValues::Which which, Categories* values,
                                 const ReadContext& context);

namespace pq {

/// Takes `erased` out of the Enum types that Polars describes in a footer's `ARROW:schema`.
void RemoveEnumValues(const Categories& erased, ThriftStruct* footer);

/// Finds the leaf columns of byte arrays that the file's metadata for Arrow or pandas calls
/// categorical.
std::vector<size_t> FindCategoricalLeaves(const OldFile& file);

/// Returns the entries of the first chunk's dictionary that a kept row of any chunk has, in their
/// order. `chunks` are all the chunks of one categorical column. It may throw.
arrow::Result<std::shared_ptr<arrow::Array>> KeptCategories(std::span<const OldChunk> chunks,
                                                            const DeadRows& dropped,
                                                            const ReadContext& context);

}  // namespace pq
}  // namespace hayfork
