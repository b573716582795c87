#include "stores/column/column_state.h"

#include <utility>

#include "core/index/kind.h"
#include "core/index/tuple.h"

namespace hayfork {
namespace {

/// One index of a table: its packs for the portions, and an index in memory for the log.
class ColumnIndex final : public Index {
 public:
  ColumnIndex(std::shared_ptr<const Index> stored, std::shared_ptr<const Index> logged,
              RowRange logged_rows)
      : stored_(std::move(stored)), logged_(std::move(logged)), logged_rows_(logged_rows) {}

  arrow::Result<ProbeResult> Probe(Conjunction conditions,
                                   const ProbeLimits& limits) const override {
    if (logged_rows_.begin == 0) return logged_->Probe(conditions, limits);
    ARROW_ASSIGN_OR_RAISE(ProbeResult probed, stored_->Probe(conditions, limits));
    if (!probed.rows || logged_rows_.size() == 0) return probed;
    ARROW_ASSIGN_OR_RAISE(const ProbeResult logged, logged_->Probe(conditions, limits));
    probed.rows->AddShifted(logged.rows.value_or(RowSet({0, logged_rows_.size()})),
                            logged_rows_.begin);
    return probed;
  }

  arrow::Result<bool> FindKeys(std::span<const std::string_view> parts, const ProbeLimits& limits,
                               KeyHits* hits) const override {
    if (logged_rows_.begin == 0) return logged_->FindKeys(parts, limits, hits);
    ARROW_ASSIGN_OR_RAISE(bool complete, stored_->FindKeys(parts, limits, hits));
    if (!complete || logged_rows_.size() == 0) return complete;
    KeyHits logged;
    ARROW_ASSIGN_OR_RAISE(complete, logged_->FindKeys(parts, limits, &logged));
    // A pack holds only hashes, so all matches come from the log.
    hits->matches = std::move(logged.matches);
    for (KeyMatch& match : hits->matches) match.row += logged_rows_.begin;
    hits->unchecked.AddShifted(logged.unchecked, logged_rows_.begin);
    return complete;
  }

  arrow::Status VisitBounds(const RowSet& wanted, const ReadContext* context,
                            const BoundsVisitor& visit) const override {
    const RowId first = logged_rows_.begin;
    ARROW_RETURN_NOT_OK(stored_->VisitBounds(wanted.Intersect(RowSet({0, first})), context, visit));
    return logged_->VisitBounds(RowSet({0, logged_rows_.size()}), context,
                                [&](RowRange rows, const Bounds& bounds) {
                                  visit({first + rows.begin, first + rows.end}, bounds);
                                });
  }

  arrow::Status Walk(const TupleRange& range, bool backwards, const ReadContext* context,
                     IndexWalk* walk) const override {
    ARROW_RETURN_NOT_OK(stored_->Walk(range, backwards, context, walk));
    const size_t stored = walk->cursors.size();
    ARROW_RETURN_NOT_OK(logged_->Walk(range, backwards, context, walk));
    for (size_t i = stored; i < walk->cursors.size(); ++i) {
      walk->cursors[i]->first_row = logged_rows_.begin;
    }
    return arrow::Status::OK();
  }

  std::optional<int64_t> distinct_keys() const override {
    const std::optional<int64_t> logged = logged_->distinct_keys();
    if (logged_rows_.begin == 0) return logged;
    const std::optional<int64_t> stored = stored_->distinct_keys();
    if (!stored || !logged) return std::nullopt;
    DistinctKeys keys;
    keys.Add(*stored, logged_rows_.begin);
    keys.Add(*logged, logged_rows_.size());
    return keys.estimate();
  }

  IndexParameters parameters() const override {
    return (logged_rows_.begin == 0 ? logged_ : stored_)->parameters();
  }
  int64_t size_bytes() const override {
    return stored_->size_bytes() + (logged_rows_.size() > 0 ? logged_->size_bytes() : 0);
  }

 private:
  const std::shared_ptr<const Index> stored_;
  const std::shared_ptr<const Index> logged_;
  const RowRange logged_rows_;
};

}  // namespace

ColumnLayout::ColumnLayout(std::shared_ptr<const TableDefinition> table,
                           std::vector<PortionPtr> all_portions, std::vector<IndexPacks> all_packs)
    : definition(std::move(table)),
      sizes(*definition),
      portions(std::move(all_portions)),
      packs(std::move(all_packs)) {
  for (const PortionPtr& portion : portions) numbering.AddFile(portion->group_rows);
  rows = numbering.row_count();
  fragments = numbering.CountFragments(sizes.fragment_rows);
  for (size_t i = 0; i < packs.size(); ++i) {
    const PackWork work = WorkOn(i);
    std::erase_if(packs[i].packs,
                  [&](const PackPtr& pack) { return work.LiveFraction(*pack) == 0; });
    indexes.push_back({definition->indexes[i], work.MakeIndex(packs[i].packs)});
  }
}

arrow::Result<ColumnState> ColumnState::Of(std::shared_ptr<const ColumnLayout> layout) {
  ColumnState state{.layout = std::move(layout)};
  for (const auto& index : state.definition().indexes) {
    ARROW_ASSIGN_OR_RAISE(state.logged_indexes.emplace_back(),
                          index->kind->build({*index, state.logged.fragments()}));
  }
  return state;
}

std::vector<TableIndex> ColumnState::Indexes() const {
  std::vector<TableIndex> indexes = layout->indexes;
  for (size_t i = 0; i < indexes.size(); ++i) {
    indexes[i].index =
        std::make_shared<const ColumnIndex>(indexes[i].index, logged_indexes[i], logged_rows());
  }
  return indexes;
}

RowSet ColumnState::Live(RowRange range) const {
  RowSet live;
  dead.AddLive(range, &live);
  return live;
}

arrow::Status ColumnState::Log(const FragmentList& added, int64_t bytes) {
  if (added.size() == 0) return arrow::Status::OK();
  ARROW_ASSIGN_OR_RAISE(const size_t unchanged,
                        logged.Append(added, bytes, /*merge=*/true, definition()));
  logged_bytes += bytes;
  for (size_t i = 0; i < logged_indexes.size(); ++i) {
    const IndexDefinition& index = *definition().indexes[i];
    ARROW_ASSIGN_OR_RAISE(
        logged_indexes[i],
        index.kind->build({index, logged.fragments(), logged_indexes[i].get(), unchanged}));
  }
  return arrow::Status::OK();
}

}  // namespace hayfork
