#pragma once

#include <memory>
#include <mutex>
#include <utility>

#include "core/table/key_order.h"
#include "stores/durable_table.h"
#include "stores/row/row_folder.h"

namespace hayfork::rowstore {

/// Gives numbers to the rows that a statement meets, and remembers the key of each. Any thread may
/// call Add.
class RowNumbers {
 public:
  /// Gives the keys consecutive numbers, and returns those.
  RowRange Add(std::span<const std::string> keys);
  std::string_view KeyOf(RowId row) const;
  void Clear();

 private:
  std::mutex mutex_;
  std::string bytes_;
  std::vector<size_t> ends_ = {0};
};

/// One version of a row table. In its statistics, each SST file counts as a fragment.
class RowTable final : public DurableTable, public KeyOrder {
 public:
  /// With `numbers`, scans number their rows there for a writer. They do not see the statement's
  /// edits, so they must come before its first change.
  RowTable(std::shared_ptr<RowFolder> folder, RowVersion version,
           std::shared_ptr<RowNumbers> numbers = nullptr)
      : folder_(std::move(folder)), version_(std::move(version)), numbers_(std::move(numbers)) {}

  const std::shared_ptr<RowFolder>& folder() const { return folder_; }
  const RowVersion& version() const { return version_; }

  const std::shared_ptr<const TableDefinition>& definition() const override {
    return version_.layout->definition;
  }
  std::span<const TableIndex> indexes() const override { return version_.layout->indexes; }
  int64_t live_rows() const override { return version_.counts.rows; }
  int64_t fragment_count() const override;
  arrow::Result<int64_t> EstimateBytes(const RowSet& rows, std::span<const int> columns,
                                       int64_t enough, const ReadContext* context) const override;

  const KeyOrder* key_order() const override { return this; }
  // In row_scan.cc and row_reads.cc.
  std::unique_ptr<KeyScan> Seek(const Predicate& predicate) const override;
  arrow::Result<FetchedRows> FetchKeys(const KeyFetch& fetch) const override;
  const IndexDefinition* key_filter() const override { return StrictestFilter(*definition()); }

  /// In row_writer.cc.
  std::unique_ptr<TableWriter> BeginWrite(const WriteContext& context) const override;
  arrow::Result<WritableTablePtr> Redefine(TableDefinition definition,
                                           const WriteContext& context) const override;

  const std::shared_ptr<TableHome>& home() const override { return folder_->home(); }
  arrow::Status AwaitDurable() const override { return version_.AwaitDurable(); }
  arrow::Result<WritableTablePtr> DiscardFailedWrites() const override;
  arrow::Result<WritableTablePtr> Compact(const WriteContext& context) const override;
  arrow::Result<WritableTablePtr> RebuildIndexes(const WriteContext& context) const override;
  /// In row_check.cc.
  arrow::Result<Damage> Check(const WriteContext& context) const override;
  arrow::Status CopyTo(const std::string& folder, const WriteContext& context) const override {
    return folder_->CopyTo(version_, folder, context);
  }
  void Close() const override { folder_->Close(version_); }

 private:
  const std::shared_ptr<RowFolder> folder_;
  const RowVersion version_;
  const std::shared_ptr<RowNumbers> numbers_;
};

arrow::Result<WritableTablePtr> TableOf(std::shared_ptr<RowFolder> folder,
                                        arrow::Result<RowVersion> version);

}  // namespace hayfork::rowstore
