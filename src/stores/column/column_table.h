// The column store. A table consists of Parquet portions with their index packs, deletion vectors,
// and a log for small writes. docs/architecture.md tells how they fit together.

#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "stores/column/portion_snapshot.h"
#include "stores/durable_table.h"
#include "stores/table_log.h"

namespace hayfork {

class ColumnTable final : public DurableTable, public NumberedRows {
 public:
  /// These two implement CreateStoredTable and OpenStoredTable.
  static arrow::Result<WritableTablePtr> Create(TableDefinition definition,
                                                std::shared_ptr<TableHome> home);
  static arrow::Result<WritableTablePtr> Open(std::shared_ptr<TableHome> home,
                                              const ReadContext& context);

  /// The position in the log at which a version ends.
  struct LogPlace {
    std::shared_ptr<TableLog> log;
    int64_t end = 0;
    /// The position up to which some writer has asked for a sync.
    int64_t wanted_synced = 0;
    /// The size of the first record, and the number of records after it.
    int64_t first_bytes = 0;
    int64_t records = 0;
  };

  /// An empty `place` makes an uncommitted version, which only its writer sees.
  ColumnTable(std::shared_ptr<TableFiles> files, ColumnState state, LogPlace place,
              bool wants_compaction);

  const ColumnState& state() const { return state_; }
  const std::shared_ptr<TableFiles>& files() const { return files_; }

  // These two make `next` the version after this one.

  /// Appends `record`, which holds the changes that lead to `next`, to the log.
  arrow::Result<WritableTablePtr> CommitToLog(ColumnState next, std::string_view record,
                                              bool sync) const;
  /// Starts a new log, so the version is durable at once.
  arrow::Result<WritableTablePtr> CommitCheckpoint(ColumnState next) const;

  const std::shared_ptr<const TableDefinition>& definition() const override {
    return state_.layout->definition;
  }
  std::span<const TableIndex> indexes() const override { return indexes_; }
  const NumberedRows* numbered() const override { return this; }
  RowId row_limit() const override { return state_.row_limit(); }
  int64_t live_rows() const override { return row_limit() - state_.dead.count(); }
  int64_t fragment_count() const override {
    return state_.layout->fragments + static_cast<int64_t>(state_.logged.fragments().size());
  }
  const DeadRows* dead_rows() const override {
    return state_.dead.count() > 0 ? &state_.dead : nullptr;
  }

  // In column_reads.cc.
  arrow::Result<int64_t> EstimateBytes(const RowSet& rows, std::span<const int> columns,
                                       int64_t enough, const ReadContext* context) const override;
  std::vector<RowSet> Split(const RowSet& rows) const override;
  std::unique_ptr<PartReader> Scan(const RowSet& part, const ScanRequest& request) const override;
  arrow::Result<FetchedRows> Fetch(std::span<const RowId> rows, std::span<const int> columns,
                                   const ReadContext* context) const override;

  // In column_writes.cc.
  std::unique_ptr<TableWriter> BeginWrite(const WriteContext& context) const override;
  arrow::Result<WritableTablePtr> Redefine(TableDefinition definition,
                                           const WriteContext& context) const override;

  const std::shared_ptr<TableHome>& home() const override { return files_->home(); }
  arrow::Status AwaitDurable() const override { return place_.log->SyncTo(place_.wanted_synced); }
  bool wants_compaction() const override { return wants_compaction_; }
  arrow::Result<WritableTablePtr> DiscardFailedWrites() const override;
  void Close() const override;
  arrow::Status CopyTo(const std::string& folder, const WriteContext& context) const override;

  // In column_compaction.cc.
  arrow::Result<WritableTablePtr> Compact(const WriteContext& context) const override;
  arrow::Result<WritableTablePtr> RebuildIndexes(const WriteContext& context) const override;
  arrow::Result<Damage> Check(const WriteContext& context) const override;
  std::unique_ptr<Compaction> PlanCompaction() const override;

  static constexpr std::string_view kLogName = "log";

 private:
  const std::shared_ptr<TableFiles> files_;
  const ColumnState state_;
  const PortionSnapshot portions_{state_};
  const std::vector<TableIndex> indexes_ = state_.Indexes();
  const LogPlace place_;
  const bool wants_compaction_;
};

}  // namespace hayfork
