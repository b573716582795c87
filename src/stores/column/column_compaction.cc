// Compacts, checks and mends a column table.

#include <algorithm>
#include <utility>

#include "stores/column/column_table.h"
#include "stores/column/compaction.h"

namespace hayfork {
namespace {

constexpr size_t kPacksMergedInBackground = 3;
/// With fewer packs than this to merge, portions go first, since rewriting them replaces packs
/// anyway.
constexpr size_t kPacksMergedFirst = 8;

class PortionCompaction final : public Compaction {
 public:
  PortionCompaction(ColumnState state, PortionRun run) : state_(std::move(state)), run_(run) {}

  arrow::Status Prepare(const WriteContext& context) override {
    arrow::Status status = RewritePortions(state_, run_, context, &origins_).Value(&replacement_);
    for (size_t i = run_.begin; i < run_.end && !status.ok(); ++i) {
      ARROW_RETURN_NOT_OK(state_.layout->portions[i]->Verify(*context.io));
    }
    return status;
  }

  arrow::Result<WritableTablePtr> Commit(const DurableTable& newest, const WriteContext&) override {
    const auto& table = static_cast<const ColumnTable&>(newest);
    const ColumnState& now = table.state();
    const auto inputs =
        std::span(state_.layout->portions).subspan(run_.begin, run_.end - run_.begin);
    const auto found = std::ranges::search(now.layout->portions, inputs);
    if (found.empty() || now.layout->definition != state_.layout->definition) {
      return newest.Shared();
    }
    const auto begin = static_cast<size_t>(found.begin() - now.layout->portions.begin());
    const RowId shift = now.layout->numbering.file_rows()[begin].begin -
                        state_.layout->numbering.file_rows()[run_.begin].begin;
    std::vector<RowId> died_meanwhile;
    for (RowId row = 0; row < std::ssize(origins_); ++row) {
      if (now.dead.Contains(origins_[row] + shift)) died_meanwhile.push_back(row);
    }
    return table.CommitCheckpoint(
        ReplacePortions(now, {begin, begin + inputs.size()}, replacement_, died_meanwhile));
  }

 private:
  const ColumnState state_;
  const PortionRun run_;
  NewPortions replacement_;
  std::vector<RowId> origins_;
};

class PackCompaction final : public Compaction {
 public:
  /// For each index, the packs to merge, or none.
  PackCompaction(std::shared_ptr<const ColumnLayout> layout,
                 std::vector<std::vector<PackPtr>> inputs)
      : layout_(std::move(layout)), inputs_(std::move(inputs)), merged_(inputs_.size()) {}

  arrow::Status Prepare(const WriteContext& context) override {
    for (size_t i = 0; i < inputs_.size(); ++i) {
      if (inputs_[i].empty()) continue;
      ARROW_ASSIGN_OR_RAISE(merged_[i], layout_->WorkOn(i).Merge(inputs_[i], context));
    }
    return arrow::Status::OK();
  }

  arrow::Result<WritableTablePtr> Commit(const DurableTable& newest, const WriteContext&) override {
    const auto& table = static_cast<const ColumnTable&>(newest);
    ColumnState next = table.state();
    for (size_t i = 0; i < inputs_.size() && next.layout->definition == layout_->definition; ++i) {
      const auto is_held = [&](const PackPtr& pack) {
        return std::ranges::count(next.layout->packs[i].packs, pack) > 0;
      };
      if (merged_[i] && std::ranges::all_of(inputs_[i], is_held)) {
        next = ReplacePacks(next, i, inputs_[i], merged_[i]);
      }
    }
    if (next.layout == table.state().layout) return newest.Shared();
    return table.CommitCheckpoint(std::move(next));
  }

 private:
  const std::shared_ptr<const ColumnLayout> layout_;
  const std::vector<std::vector<PackPtr>> inputs_;
  std::vector<PackPtr> merged_;
};

}  // namespace

std::unique_ptr<Compaction> ColumnTable::PlanCompaction() const {
  std::vector<std::vector<PackPtr>> inputs(indexes_.size());
  size_t most = 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    inputs[i] = ChoosePacks(*state_.layout, i, kPacksMergedInBackground);
    if (inputs[i].empty()) inputs[i] = ChooseWastefulPack(*state_.layout, i);
    most = std::max(most, inputs[i].size());
  }
  if (const std::optional<PortionRun> run =
          most < kPacksMergedFirst ? ChoosePortions(state_) : std::nullopt) {
    return std::make_unique<PortionCompaction>(state_, *run);
  }
  if (most == 0) return nullptr;
  return std::make_unique<PackCompaction>(state_.layout, std::move(inputs));
}

arrow::Result<WritableTablePtr> ColumnTable::Compact(const WriteContext& context) const {
  ARROW_ASSIGN_OR_RAISE(ColumnState next, CompactFully(state_, *files_, context));
  return CommitCheckpoint(std::move(next));
}

arrow::Result<WritableTablePtr> ColumnTable::RebuildIndexes(const WriteContext& context) const {
  const ColumnLayout& layout = *state_.layout;
  ColumnState next = state_;
  for (size_t i = 0; i < layout.packs.size(); ++i) {
    const PackWork work = layout.WorkOn(i);
    for (const PackPtr& pack : layout.packs[i].packs) {
      ARROW_ASSIGN_OR_RAISE(const std::string problem, work.Check(*pack, context));
      if (problem.empty()) continue;
      ARROW_ASSIGN_OR_RAISE(PackPtr built, work.Build(work.PortionsOf(*pack), context));
      next = ReplacePacks(next, i, {&pack, 1}, std::move(built));
    }
  }
  if (next.layout == state_.layout) return Shared();
  return CommitCheckpoint(std::move(next));
}

arrow::Result<Damage> ColumnTable::Check(const WriteContext& context) const {
  const ColumnLayout& layout = *state_.layout;
  Damage damage;
  const auto note = [&](const arrow::Status& status) {
    if (!status.IsInvalid() && !status.IsIOError()) return status;
    damage.data.push_back(status.message());
    return arrow::Status::OK();
  };
  ARROW_RETURN_NOT_OK(
      note(TableLog::Read(home()->disk(), home()->PathOf(kLogName), /*read_only=*/true).status()));
  for (size_t i = 0; i < layout.portions.size(); ++i) {
    context.Report("checking", layout.numbering.file_rows()[i].begin, layout.rows);
    ARROW_RETURN_NOT_OK(note(layout.portions[i]->Verify(*context.io)));
  }
  // Indexes cannot be compared with rows that are damaged.
  for (size_t i = 0; i < layout.packs.size() && damage.data.empty(); ++i) {
    const PackWork work = layout.WorkOn(i);
    for (const PackPtr& pack : layout.packs[i].packs) {
      ARROW_ASSIGN_OR_RAISE(std::string problem, work.Check(*pack, context));
      if (!problem.empty()) damage.indexes.push_back(std::move(problem));
    }
  }
  return damage;
}

}  // namespace hayfork
