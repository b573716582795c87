// Finds the indexes that would help a table of files under a user's queries.

#pragma once

#include <functional>
#include <span>
#include <vector>

#include "engine/advice/advisor.h"
#include "engine/advice/query_scans.h"

namespace hayfork {

/// Returns at least one piece of advice for each column, in column order. An index on several
/// fields comes at the first of them. `on_progress` may be empty.
arrow::Result<std::vector<Advice>> AdviseForQueries(
    const FolderTable& table, std::span<const QueryScan> scans, const ReadContext& context,
    const std::function<void(const Progress&)>& on_progress);

}  // namespace hayfork
