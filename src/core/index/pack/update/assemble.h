// The last steps of writing a pack, whether it is built from data or merged from other packs.

#pragma once

#include <span>
#include <vector>

#include <arrow/status.h>

#include "core/index/pack/format/pack_writer.h"
#include "core/index/pack/update/job.h"

namespace hayfork::packs {

/// The sections of one index that are to be merged into one.
struct SectionRecipe {
  const LiveIndex* index = nullptr;
  std::vector<MergeInput> inputs;
};

/// Merges each recipe's inputs into a section, within half of the job's memory.
arrow::Status WriteSections(Job& job, std::span<const SectionRecipe> recipes, PackWriter& writer);

/// Appends a file's rows and fragments to `parts`, which are in ascending order.
void KeepFile(const PackLayout& layout, const PackFragments& fragments, size_t file,
              std::vector<SectionPart>* parts);

}  // namespace hayfork::packs
