#include "core/index/pack/update/merge.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/index/pack/merge_policy.h"
#include "core/index/pack/update/assemble.h"

namespace hayfork::packs {
namespace {

/// A pack up to this size is rewritten for any waste at all.
constexpr int64_t kAlwaysTidyBytes = 16 << 20;

bool NeedsRewrite(const SurveyedPack& pack, const UpdateOptions& options) {
  if (pack.is_draft || pack.must_rewrite) return true;
  if (pack.dead_section_bytes == 0 && std::ranges::all_of(pack.files, &SurveyedFile::wanted)) {
    return false;
  }
  const int64_t size = pack.pack.info().size;
  return options.purge || size <= kAlwaysTidyBytes ||
         IsWasteful(static_cast<double>(pack.LiveBytes()) / static_cast<double>(size));
}

/// Packs that hold the same indexes.
using PackFamily = std::vector<const SurveyedPack*>;

void PlanFamily(const PackFamily& family, const UpdateOptions& options,
                std::vector<IndexTask>* merges) {
  std::vector<MergeCandidate> candidates;
  candidates.reserve(family.size());
  for (const SurveyedPack* pack : family) candidates.push_back({pack->LiveBytes(), pack->is_draft});
  for (const std::vector<size_t>& group : GroupPacksToMerge(candidates, options.max_pack_bytes)) {
    if (group.size() == 1 && !NeedsRewrite(*family[group.front()], options)) continue;
    IndexTask& merge = merges->emplace_back(IndexTask{IndexTask::kMerge});
    for (const size_t i : group) merge.packs.push_back(family[i]);
    merge.makes_draft = family.size() > kMostMergeInputs && merge.packs.size() > 1 &&
                        std::ranges::all_of(merge.packs, &SurveyedPack::is_draft);
    // Readers match a pack quickest if its files are in order of path.
    std::ranges::sort(merge.packs, {}, [](const SurveyedPack* pack) {
      return std::ranges::find_if(pack->files, &SurveyedFile::wanted)->place;
    });
  }
}

arrow::Status CopyFiles(const Job& job, const SurveyedPack& input, PackWriter& writer) {
  const PackLayout& layout = *input.layout;
  BlockStream maps(input.pack.Table(job.context()), ReadAheadBytes(job.options().memory_bytes, 4),
                   layout.map_offset.back());
  for (size_t i = 0; i < input.files.size(); ++i) {
    const SurveyedFile& file = input.files[i];
    if (!file.wanted) continue;
    for (size_t group = layout.first_group[i]; group < layout.first_group[i + 1]; ++group) {
      ARROW_ASSIGN_OR_RAISE(const std::string_view payload, maps.Read(layout.MapOf(group)));
      ByteReader in(payload);
      in.String();
      if (!in.ok()) return Damaged("a map is malformed");
      ARROW_RETURN_NOT_OK(
          writer.AddRowGroup(layout.group_rows[group], file.named.content.version, in.Rest()));
    }
    writer.AddFile(file.named,
                   file.renewed_schema.empty() ? layout.SchemaOf(i) : file.renewed_schema);
  }
  return arrow::Status::OK();
}

MergeInput WantedOf(const Job& job, const SurveyedPack& input, const SectionEntry& entry) {
  const PackFragments fragments(*input.layout, entry.label.fragment_rows);
  MergeInput wanted{input.pack.OpenSection(entry, *input.layout, fragments.count(), job.context())};
  for (size_t i = 0; i < input.files.size(); ++i) {
    if (input.files[i].wanted) KeepFile(*input.layout, fragments, i, &wanted.kept);
  }
  return wanted;
}

}  // namespace

std::vector<IndexTask> PlanMerges(const Survey& survey, const UpdateOptions& options) {
  std::vector<IndexTask> merges;
  std::map<std::vector<bool>, PackFamily> families;
  for (const SurveyedPack& pack : survey.packs) {
    if (pack.is_idle() || pack.is_newer) continue;
    if (pack.has_unknown_sections && !pack.is_draft) {
      const auto is_listed = [](const SurveyedFile& file) {
        return file.place != DataListing::kNone;
      };
      if (pack.must_rewrite || (options.purge && !std::ranges::all_of(pack.files, is_listed))) {
        merges.push_back({.kind = IndexTask::kMerge, .packs = {&pack}});
      }
      continue;
    }
    std::vector<bool> indexes;
    indexes.reserve(pack.sections.size());
    for (const SectionEntry* section : pack.sections) indexes.push_back(section != nullptr);
    families[indexes].push_back(&pack);
  }
  for (const auto& [indexes, family] : families) PlanFamily(family, options, &merges);
  for (IndexTask& merge : merges) {
    for (size_t i = 0; i < survey.indexes.size(); ++i) {
      if (merge.packs.front()->sections[i] != nullptr) merge.indexes.push_back(&survey.indexes[i]);
    }
  }
  return merges;
}

arrow::Status MergePacks(Job& job, const IndexTask& merge, const FileName& name) {
  ARROW_ASSIGN_OR_RAISE(auto output, job.Create(name));
  PackWriter writer(std::move(output), name.id);
  std::vector<std::string> replaces;
  for (const SurveyedPack* input : merge.packs) {
    ARROW_RETURN_NOT_OK(CopyFiles(job, *input, writer));
    if (!input->is_draft) replaces.push_back(input->pack.head().id);
  }
  ARROW_RETURN_NOT_OK(writer.EndFiles());

  std::vector<SectionRecipe> recipes;
  for (const LiveIndex* index : merge.indexes) {
    SectionRecipe& recipe = recipes.emplace_back(SectionRecipe{index});
    for (const SurveyedPack* input : merge.packs) {
      const SectionEntry* section = input->pack.FindSection(index->label);
      if (section == nullptr) return Damaged("a pack has lost a section");
      recipe.inputs.push_back(WantedOf(job, *input, *section));
    }
  }
  ARROW_RETURN_NOT_OK(WriteSections(job, recipes, writer));
  return writer.Commit(std::move(replaces), job.Now());
}

}  // namespace hayfork::packs
