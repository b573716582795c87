#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <arrow/status.h>

#include "stores/row/rocks.h"
#include "stores/row/row_value.h"
#include "stores/table_log.h"

namespace hayfork::rowstore {

/// What the versions of one definition share, while they lie in one Rocks.
struct RowLayout {
  RowLayout(std::shared_ptr<const TableDefinition> table, std::shared_ptr<Rocks> opened);

  std::shared_ptr<const TableDefinition> definition;
  std::shared_ptr<Rocks> rocks;
  KeyCodec keys;
  ValueCodec values;
  /// They can only be described. A scan asks `rocks` for the filters.
  std::vector<TableIndex> indexes;
};

/// Stored with the rows, under a key of its own.
struct RowCounts {
  /// Of the statements that have changed rows.
  int64_t statements = 0;
  int64_t rows = 0;
};

/// All that one version of a row table is.
struct RowVersion {
  arrow::Status AwaitDurable() const { return log ? log->SyncTo(sync_to) : arrow::Status::OK(); }

  std::shared_ptr<const RowLayout> layout;
  std::shared_ptr<const RocksSnapshot> snapshot;
  RowCounts counts;
  /// How far this has to be synced for the version to be durable. Null if it is.
  std::shared_ptr<TableLog> log;
  int64_t sync_to = 0;
};

}  // namespace hayfork::rowstore
