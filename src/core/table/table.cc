#include "core/table/table.h"

#include "core/table/constraints.h"

namespace hayfork {

arrow::Result<std::vector<Collision>> Table::FindCollisions(const TableIndex& index,
                                                            const FragmentList& added,
                                                            const ReadContext* /*context*/) const {
  if (live_rows() == 0) return std::vector<Collision>();
  return FindCollisionsByKey(*index.index->key_finder(), ColumnsOf(*index.definition), added,
                             [this](RowId row) { return IsLive(row); });
}

arrow::Result<TablePtr> Table::Apply(const Change& change, const WriteContext& context) const {
  ARROW_ASSIGN_OR_RAISE(const auto writer, BeginWrite(context));
  ARROW_RETURN_NOT_OK(writer->Add(change));
  return writer->Commit();
}

}  // namespace hayfork
