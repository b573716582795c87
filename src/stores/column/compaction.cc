#include "stores/column/compaction.h"

#include <algorithm>
#include <utility>

#include "core/index/pack/merge_policy.h"

namespace hayfork {
namespace {

constexpr size_t kLeastMergedPortions = 4;
constexpr size_t kMostMergedPortions = 32;

struct PortionUse {
  double live_share = 1;
  /// How much of a full portion its live rows would make.
  double fullness = 0;
};

std::vector<PortionUse> UseOfPortions(const ColumnState& state) {
  const ColumnLayout& layout = *state.layout;
  std::vector<PortionUse> uses(layout.portions.size());
  const auto ratio = [](int64_t a, int64_t b) {
    return static_cast<double>(a) / static_cast<double>(b);
  };
  for (size_t i = 0; i < uses.size(); ++i) {
    const RowRange rows = layout.numbering.file_rows()[i];
    uses[i].live_share = ratio(state.CountLive(rows), rows.size());
    uses[i].fullness = uses[i].live_share * std::max(ratio(rows.size(), layout.sizes.portion_rows),
                                                     ratio(layout.portions[i]->memory_bytes,
                                                           ColumnTableSizes::kPortionBytes));
  }
  return uses;
}

/// The runs that CompactFully rewrites, the last first.
std::vector<PortionRun> UntidyRuns(const ColumnState& state) {
  const TableDefinition& table = state.definition();
  const std::vector<PortionUse> uses = UseOfPortions(state);
  const auto has_waste = [&](size_t i) {
    return uses[i].live_share < 1 || state.layout->portions[i]->column_ids != table.FieldIds();
  };
  const auto joins = [&](size_t i) {
    return has_waste(i) || uses[i].fullness < 0.5 || !table.order_by.empty();
  };
  std::vector<PortionRun> runs;
  for (size_t end = uses.size(); end > 0;) {
    size_t begin = end;
    while (begin > 0 && joins(begin - 1)) --begin;
    if (end - begin > 1 || (end > begin && has_waste(begin))) runs.push_back({begin, end});
    end = std::min(begin, end - 1);
  }
  return runs;
}

}  // namespace

std::optional<PortionRun> ChoosePortions(const ColumnState& state) {
  const std::vector<PortionUse> uses = UseOfPortions(state);
  for (size_t begin = 0; begin < uses.size(); ++begin) {
    std::optional<PortionRun> best;
    double sum = 0;
    double largest = 0;
    bool all_wasteful = true;
    for (size_t end = begin + 1; end <= std::min(uses.size(), begin + kMostMergedPortions); ++end) {
      if (state.layout->portions[end - 1]->is_damaged) break;
      const PortionUse& use = uses[end - 1];
      sum += use.fullness;
      if (sum > 1 && end > begin + 1) break;
      largest = std::max(largest, use.fullness);
      all_wasteful = all_wasteful && packs::IsWasteful(use.live_share);
      if (all_wasteful || (end - begin >= kLeastMergedPortions && 2 * largest <= sum)) {
        best = {begin, end};
      }
    }
    if (best) return best;
  }
  return std::nullopt;
}

std::vector<PackPtr> ChoosePacks(const ColumnLayout& layout, size_t index, size_t least) {
  const std::vector<PackPtr>& held = layout.packs[index].packs;
  if (held.size() < least) return {};
  const PackWork work = layout.WorkOn(index);
  std::vector<packs::MergeCandidate> candidates(held.size());
  for (size_t i = 0; i < held.size(); ++i) candidates[i].size = work.LiveRows(*held[i]);
  std::vector<size_t> group = packs::GroupPacksToMerge(candidates).front();
  if (group.size() < least) return {};
  std::ranges::sort(group);
  std::vector<PackPtr> chosen;
  chosen.reserve(group.size());
  for (const size_t i : group) chosen.push_back(held[i]);
  return chosen;
}

std::vector<PackPtr> ChooseWastefulPack(const ColumnLayout& layout, size_t index) {
  const PackWork work = layout.WorkOn(index);
  for (const PackPtr& pack : layout.packs[index].packs) {
    if (packs::IsWasteful(work.LiveFraction(*pack))) return {pack};
  }
  return {};
}

arrow::Result<ColumnState> MergePacksInTiers(ColumnState state, size_t least,
                                             const WriteContext& context) {
  const std::shared_ptr<const ColumnLayout> before = state.layout;
  std::vector<IndexPacks> after = before->packs;
  const auto merge = [&](size_t i, const WriteContext& own) -> arrow::Status {
    for (ColumnState next = state;;) {
      const std::vector<PackPtr> packs = ChoosePacks(*next.layout, i, least);
      if (packs.empty()) return arrow::Status::OK();
      ARROW_ASSIGN_OR_RAISE(PackPtr merged, next.layout->WorkOn(i).Merge(packs, own));
      next = ReplacePacks(next, i, packs, std::move(merged));
      after[i] = next.layout->packs[i];
    }
  };
  ARROW_RETURN_NOT_OK(ForEachIndex(*before, before->rows, context, merge));
  state.layout =
      std::make_shared<const ColumnLayout>(before->definition, before->portions, std::move(after));
  return state;
}

arrow::Result<ColumnState> CompactFully(const ColumnState& state, TableFiles& files,
                                        const WriteContext& context) {
  ARROW_ASSIGN_OR_RAISE(ColumnState next, FlushLog(state, {}, files, context));
  for (const PortionRun run : UntidyRuns(next)) {
    ARROW_ASSIGN_OR_RAISE(const NewPortions replacement,
                          RewritePortions(next, run, context, nullptr));
    next = ReplacePortions(next, run, replacement, {});
  }
  for (size_t i = 0; i < next.layout->packs.size(); ++i) {
    const std::shared_ptr<const ColumnLayout> layout = next.layout;
    const std::vector<PackPtr>& packs = layout->packs[i].packs;
    const PackWork work = layout->WorkOn(i);
    const auto is_whole = [&](const PortionPack& pack) {
      return pack.pack && work.PortionsOf(pack).size() == pack.portions.size();
    };
    if (packs.empty() || (packs.size() == 1 && is_whole(*packs.front()))) continue;
    ARROW_ASSIGN_OR_RAISE(PackPtr merged, work.Merge(packs, context));
    next = ReplacePacks(next, i, packs, std::move(merged));
  }
  return next;
}

}  // namespace hayfork
