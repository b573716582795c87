#pragma once

#include <vector>

#include <arrow/status.h>

#include "core/index/pack/update/index_task.h"
#include "core/index/pack/update/survey.h"

namespace hayfork::packs {

/// Plans the merges of merge_policy.h for each set of packs that hold the same indexes. Repeating
/// them leaves no draft. It also plans to rewrite a pack once enough of it is of no use.
std::vector<IndexTask> PlanMerges(const Survey& survey, const UpdateOptions& options);

/// Commits a pack of the inputs' wanted files. The new pack replaces the inputs.
arrow::Status MergePacks(Job& job, const IndexTask& merge, const FileName& name);

}  // namespace hayfork::packs
