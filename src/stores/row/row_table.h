#pragma once

#include <memory>
#include <utility>

#include "core/table/key_order.h"
#include "stores/durable_table.h"
#include "stores/row/row_folder.h"

namespace hayfork::rowstore {

/// One version of a row table. A fragment is an SST file.
class RowTable : public DurableTable, public KeyOrder {
 public:
  RowTable(std::shared_ptr<RowFolder> folder, RowVersion version)
      : folder_(std::move(folder)), version_(std::move(version)) {}

  const std::shared_ptr<RowFolder>& folder() const { return folder_; }
  const RowVersion& version() const { return version_; }

  const std::shared_ptr<const TableDefinition>& definition() const override {
    return version_.layout->definition;
  }
  std::span<const TableIndex> indexes() const override { return version_.layout->indexes; }
  RowId row_limit() const override { return live_rows(); }
  int64_t live_rows() const override { return version_.counts.rows; }
  int64_t fragment_count() const override;
  bool IsLive(RowId /*row*/) const override { return true; }

  arrow::Result<int64_t> EstimateBytes(const RowSet& rows, std::span<const int> columns,
                                       int64_t enough, const ReadContext* context) const override;
  std::vector<RowSet> Split(const RowSet& rows) const override { return {rows}; }
  std::unique_ptr<PartReader> Scan(const RowSet& part, const ScanRequest& request) const override;
  arrow::Result<FetchedRows> Fetch(std::span<const RowId> rows, std::span<const int> columns,
                                   const ReadContext* context) const override;
  arrow::Result<std::vector<Collision>> FindCollisions(const TableIndex& index,
                                                       const FragmentList& added,
                                                       const ReadContext* context) const override;

  const KeyOrder* key_order() const override { return this; }
  std::unique_ptr<KeyScan> Seek(const Predicate& predicate) const override;
  arrow::Result<FetchedRows> FetchKeys(const KeyFetch& fetch) const override;
  const IndexDefinition* key_filter() const override { return StrictestFilter(*definition()); }
  std::vector<Repeat> FindRepeats(const FragmentList& added) const override;

  /// In row_writer.cc.
  arrow::Result<std::unique_ptr<TableWriter>> BeginWrite(
      const WriteContext& context) const override;
  arrow::Result<TablePtr> Redefine(TableDefinition definition,
                                   const WriteContext& context) const override;

  const std::shared_ptr<TableHome>& home() const override { return folder_->home(); }
  arrow::Status AwaitDurable() const override { return version_.AwaitDurable(); }
  arrow::Result<TablePtr> DiscardFailedWrites() const override;
  arrow::Result<TablePtr> Compact(const WriteContext& context) const override;
  arrow::Result<TablePtr> RebuildIndexes(const WriteContext& context) const override;
  /// In row_check.cc.
  arrow::Result<Damage> Check(const WriteContext& context) const override;
  arrow::Status CopyTo(const std::string& folder, const WriteContext& context) const override {
    return folder_->CopyTo(version_, folder, context);
  }
  void Close() const override { folder_->Close(version_); }

 private:
  const std::shared_ptr<RowFolder> folder_;
  const RowVersion version_;
};

arrow::Result<TablePtr> TableOf(std::shared_ptr<RowFolder> folder,
                                arrow::Result<RowVersion> version);

}  // namespace hayfork::rowstore
