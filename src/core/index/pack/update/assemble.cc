#include "core/index/pack/update/assemble.h"

#include <string>
#include <utility>

#include "core/base/parallel.h"

namespace hayfork::packs {
namespace {

int64_t InputBytes(const SectionRecipe& recipe) {
  int64_t bytes = 0;
  for (const MergeInput& input : recipe.inputs) bytes += input.section.blocks.size();
  return bytes;
}

arrow::Status WriteSideBySide(Job& job, std::span<const SectionRecipe> recipes, int64_t ahead_bytes,
                              PackWriter& writer) {
  std::vector<std::string> regions(recipes.size());
  std::vector<std::string> heads(recipes.size());
  ARROW_RETURN_NOT_OK(ParallelFor(std::ssize(recipes), job.threads(), [&](int64_t i) {
    // Row numbers grow a few bits longer.
    regions[i].reserve(InputBytes(recipes[i]) * 5 / 4);
    BlockWriter out(&regions[i], RegionSalt(writer.id(), 1 + i));
    return recipes[i].index->format().Merge(recipes[i].inputs, ahead_bytes, out).Value(&heads[i]);
  }));
  for (size_t i = 0; i < recipes.size(); ++i) {
    ARROW_RETURN_NOT_OK(
        writer.AddSection(recipes[i].index->label, regions[i], std::move(heads[i])));
  }
  return arrow::Status::OK();
}

}  // namespace

arrow::Status WriteSections(Job& job, std::span<const SectionRecipe> recipes, PackWriter& writer) {
  const int64_t quarter = job.options().memory_bytes / 4;
  int64_t bytes = 0;
  for (const SectionRecipe& recipe : recipes) bytes += InputBytes(recipe);
  if (job.threads() > 1 && recipes.size() > 1 && bytes <= quarter) {
    return WriteSideBySide(job, recipes, quarter / 2 / job.threads(), writer);
  }
  for (const SectionRecipe& recipe : recipes) {
    ARROW_RETURN_NOT_OK(writer.AddSection(recipe.index->label, [&](BlockWriter& out) {
      return recipe.index->format().Merge(recipe.inputs, quarter, out);
    }));
  }
  return arrow::Status::OK();
}

void KeepFile(const PackLayout& layout, const PackFragments& fragments, size_t file,
              std::vector<SectionPart>* parts) {
  const SectionPart part{layout.RowsOf(file),
                         {fragments.FirstOf(layout.first_group[file]),
                          fragments.FirstOf(layout.first_group[file + 1])}};
  if (part.rows.size() == 0) return;
  if (parts->empty() || parts->back().rows.end != part.rows.begin) return parts->push_back(part);
  parts->back().rows.end = part.rows.end;
  parts->back().fragments.end = part.fragments.end;
}

}  // namespace hayfork::packs
