#include "stores/column/column_state.h"

#include <algorithm>
#include <utility>

#include "core/index/kind.h"

namespace hayfork {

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
    std::erase_if(packs[i].packs, [&](const PackPtr& pack) { return work.LiveShare(*pack) == 0; });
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
