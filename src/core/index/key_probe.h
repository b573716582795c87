// Converts between the two ways to ask an index: by conditions (Probe) and by keys (FindKeys).

#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/index/index.h"

namespace hayfork {

/// Appends every combination of one key from each list, in the form that Index::FindKeys takes.
/// Returns false if the combinations far outnumber the keys in the lists.
bool CombineKeys(std::span<const std::span<const Key>> lists, std::vector<std::string_view>* parts);

/// Appends, in the same form, the keys that `conditions` allow for `fields`. Returns the reason why
/// the index should not be probed, or "" if it should.
std::string_view ChooseKeys(std::span<const FieldRef> fields, int64_t table_rows,
                            Conjunction conditions, const ProbeLimits& limits,
                            std::vector<std::string_view>* parts);

/// Returns the rows that may hold one of the keys, or nothing where Index::FindKeys returns false.
arrow::Result<std::optional<RowSet>> RowsWithKeys(const Index& index,
                                                  std::span<const std::string_view> parts,
                                                  const ProbeLimits& limits);

}  // namespace hayfork
