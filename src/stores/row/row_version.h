#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <arrow/status.h>

#include "stores/row/rocks.h"
#include "stores/row/row_value.h"
#include "stores/table_log.h"

namespace hayfork::rowstore {

/// What the versions of a table share for as long as they have the same definition and Rocks.
struct RowLayout {
  RowLayout(std::shared_ptr<const TableDefinition> table, std::shared_ptr<Rocks> opened);

  std::shared_ptr<const TableDefinition> definition;
  std::shared_ptr<Rocks> rocks;
  KeyCodec keys;
  ValueCodec values;
  /// These indexes only describe themselves, and cannot be probed. A scan asks `rocks` for the
  /// filters.
  std::vector<TableIndex> indexes;
};

/// The table's counters. RocksDB holds them along with the rows, under kCountsKey.
struct RowCounts {
  /// The number of statements that have changed rows.
  int64_t statements = 0;
  int64_t rows = 0;
};

/// The whole state of one version of a row table.
struct RowVersion {
  arrow::Status AwaitDurable() const { return log ? log->SyncTo(sync_to) : arrow::Status::OK(); }

  std::shared_ptr<const RowLayout> layout;
  std::shared_ptr<const RocksSnapshot> snapshot;
  RowCounts counts;
  /// The version is durable once `log` is synced up to `sync_to`. `log` is null if it is durable
  /// already.
  std::shared_ptr<TableLog> log;
  int64_t sync_to = 0;
};

}  // namespace hayfork::rowstore
