// Handles categorical columns, whose dictionaries are part of their meaning. Arrow and pandas take
// the order of the categories from the dictionary, and write every category into every dictionary,
// even if no row has it.

#pragma once

#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/parquet/rewrite/chunk_values.h"

namespace hayfork {

/// Values of categorical columns, by the column's path.
using Categories = std::map<std::string, std::set<std::string, std::less<>>>;

/// Adds to `lost` the categories that only the `dropped` rows of a file have.
arrow::Status FindLostCategories(InputFile& file, const DroppedRows& dropped, Categories* lost,
                                 const ReadContext& context);

/// Whether a dictionary of the file holds one of `categories` that none of its rows has.
arrow::Result<bool> HoldsUnusedCategory(InputFile& file, const Categories& categories,
                                        const ReadContext& context);

namespace pq {

/// Finds the leaf columns of byte arrays that the file's metadata for Arrow or pandas calls
/// categorical.
std::vector<size_t> FindCategoricalLeaves(const OldFile& file);

/// Returns the entries of the first chunk's dictionary that a kept row of any chunk has, in their
/// order. `chunks` are all the chunks of one categorical column. It may throw.
arrow::Result<std::shared_ptr<arrow::Array>> KeptCategories(std::span<const OldChunk> chunks,
                                                            const DroppedRows& dropped,
                                                            const ReadContext& context);

}  // namespace pq
}  // namespace hayfork
