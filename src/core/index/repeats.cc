#include "core/index/repeats.h"

#include <algorithm>

#include "core/index/hash/field_fragments.h"
#include "core/index/hash/key_groups.h"

namespace hayfork {

arrow::Result<std::vector<Repeat>> FindRepeats(const FragmentList& fragments,
                                               const std::vector<int>& columns) {
  std::vector<Repeat> repeats;
  if (fragments.num_rows() < 2) return repeats;
  ARROW_ASSIGN_OR_RAISE(const KeyGroups groups, KeyGroups::Make(fragments, KeyColumns(columns)));
  for (int shard = 0; shard < kShardCount; ++shard) {
    if (!groups.has_repeats(shard)) continue;
    groups.ForEachGroup(shard, [&](std::span<const KeyGroups::Entry> group) {
      for (size_t i = 1; i < group.size(); ++i) repeats.push_back({group[i].row, group[i - 1].row});
    });
  }
  std::ranges::sort(repeats, {}, &Repeat::row);
  return repeats;
}

arrow::Result<std::vector<Repeat>> FindRepeats(const FragmentList& fragments,
                                               const IndexDefinition& index) {
  if (fragments.num_rows() < 2) return std::vector<Repeat>();
  ARROW_ASSIGN_OR_RAISE(const FragmentList keys, KeyFragments(index, fragments));
  return FindRepeats(keys, KeyPlaces(index));
}

}  // namespace hayfork
