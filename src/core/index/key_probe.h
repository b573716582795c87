// How an index that finds rows by key answers a conjunction.

#pragma once

#include <span>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/index/index.h"

namespace hayfork {

/// Appends every combination of one key from each list, in the form that FindRows takes.
/// False when the combinations far outnumber the keys that were written.
bool CombineKeys(std::span<const std::span<const Key>> lists, std::vector<std::string_view>* parts);

/// Appends the keys that `conditions` leave for `fields`, in that form. Returns why the index
/// should not be probed, or "".
std::string_view ChooseKeys(std::span<const FieldRef> fields, int64_t table_rows,
                            Conjunction conditions, const ProbeLimits& limits,
                            std::vector<std::string_view>* parts);

/// Index::Probe for an index on `fields` of a table of `table_rows` rows.
arrow::Result<ProbeResult> ProbeByKeys(const KeyFinder& finder, std::span<const FieldRef> fields,
                                       int64_t table_rows, Conjunction conditions,
                                       const ProbeLimits& limits);

}  // namespace hayfork
