#pragma once

#include <span>
#include <vector>

#include <arrow/status.h>

#include "core/index/pack/update/index_task.h"
#include "core/index/pack/update/survey.h"

namespace hayfork::packs {

/// Leaves no draft, and each pack more than twice as large as all smaller ones with its indexes
/// together. So their number grows with the logarithm of the table, as does how often a row is
/// written. A pack is also rewritten once enough of it is of no use.
std::vector<IndexTask> PlanMerges(const Survey& survey, const UpdateOptions& options);

/// Commits a pack of the inputs' wanted files, which replaces them.
arrow::Status MergePacks(Job& job, const IndexTask& merge, const FileName& name);

}  // namespace hayfork::packs
