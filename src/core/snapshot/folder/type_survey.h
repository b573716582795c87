// Looks into files whose types disagree, since a file without values has no say in a column's type.

#pragma once

#include <span>

#include <arrow/result.h>

#include "core/snapshot/folder/common_type.h"
#include "core/storage/read_context.h"

namespace hayfork {

class FileLayout;

/// Fills the sets of leaves in `schemas`, which are those of `layout`. It reads nothing where the
/// schemas agree, and usually one footer for each type where they do not. Ruling out a value or a
/// distant date takes all footers of that type. It never asks the packs, so its findings do not
/// depend on the indexes.
///
/// Returns whether further files with the same schemas could have changed the findings.
arrow::Result<bool> SurveyTypes(const FileLayout& layout, std::span<SchemaUse> schemas,
                                const ReadContext& context);

}  // namespace hayfork
