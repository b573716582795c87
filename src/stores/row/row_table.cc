#include "stores/row/row_table.h"

#include <algorithm>

namespace hayfork::rowstore {

arrow::Result<WritableTablePtr> TableOf(std::shared_ptr<RowFolder> folder,
                                        arrow::Result<RowVersion> version) {
  ARROW_RETURN_NOT_OK(version);
  return std::make_shared<const RowTable>(std::move(folder), *std::move(version));
}

int64_t RowTable::fragment_count() const { return std::ssize(version_.layout->rocks->ListFiles()); }

arrow::Result<int64_t> RowTable::EstimateBytes(const RowSet& rows, std::span<const int> /*columns*/,
                                               int64_t /*enough*/,
                                               const ReadContext* /*context*/) const {
  Int128 bytes = 0;
  for (const auto& file : version_.layout->rocks->ListFiles()) bytes += file.size;
  return static_cast<int64_t>(bytes * std::min(rows.CountRows(), live_rows()) /
                              std::max<int64_t>(live_rows(), 1));
}

arrow::Result<WritableTablePtr> RowTable::Redefine(TableDefinition definition,
                                                   const WriteContext& context) const {
  const auto next = std::make_shared<const TableDefinition>(std::move(definition));
  const TableDefinition& before = *this->definition();
  const auto is_built = [&](const auto& index) {
    return std::ranges::any_of(
        before.indexes, [&](const auto& old) { return SameIndex(*next, *index, before, *old); });
  };
  return TableOf(folder_, std::ranges::all_of(next->indexes, is_built)
                              ? folder_->Redefine(version_, next, context)
                              : folder_->Rewrite(version_, next, "indexing", context));
}

arrow::Result<WritableTablePtr> RowTable::DiscardFailedWrites() const {
  return TableOf(folder_, folder_->DiscardFailedWrites(version_));
}

arrow::Result<WritableTablePtr> RowTable::Compact(const WriteContext& context) const {
  return TableOf(folder_, folder_->Rewrite(version_, definition(), "compacting", context));
}

arrow::Result<WritableTablePtr> RowTable::RebuildIndexes(const WriteContext& context) const {
  return TableOf(folder_, folder_->Rewrite(version_, definition(), "indexing", context));
}

}  // namespace hayfork::rowstore
