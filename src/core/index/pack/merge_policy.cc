#include "core/index/pack/merge_policy.h"

#include <algorithm>
#include <numeric>

namespace hayfork::packs {

std::vector<std::vector<size_t>> GroupPacksToMerge(std::span<const MergeCandidate> packs,
                                                   int64_t max_size) {
  std::vector<size_t> by_size(packs.size());
  std::iota(by_size.begin(), by_size.end(), 0);
  std::ranges::stable_sort(by_size, {}, [&](size_t i) { return packs[i].size; });
  std::vector<std::vector<size_t>> groups;
  for (size_t first = 0, end = 0; first < packs.size(); first = end) {
    end = first + 1;
    int64_t sum = packs[by_size[first]].size;
    for (size_t i = end; i < std::min(packs.size(), first + kMostMergeInputs); ++i) {
      const MergeCandidate& next = packs[by_size[i]];
      if (sum + next.size > max_size) break;
      if (next.size <= 2 * sum || next.is_draft) end = i + 1;
      sum += next.size;
    }
    groups.emplace_back(by_size.data() + first, by_size.data() + end);
  }
  return groups;
}

}  // namespace hayfork::packs
