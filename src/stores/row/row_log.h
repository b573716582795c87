// Encodes and replays the records of a row table's log. docs/row-format.md describes the bytes.

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <arrow/result.h>

#include "stores/row/row_version.h"

namespace hayfork::rowstore {

/// The key under which RocksDB holds the RowCounts. It sorts after every row's key.
inline constexpr std::string_view kCountsKey = "\xFF";

std::string EncodeCounts(const RowCounts& counts);
/// Reads the counts. They are zero if none were ever written.
arrow::Result<RowCounts> ReadCounts(std::shared_ptr<Rocks> rocks);

/// The contents of a log's first record.
struct LogHead {
  std::shared_ptr<const TableDefinition> definition;
  /// Names the folder of the RocksDB.
  int64_t generation = 0;
  /// That RocksDB holds at least this many statements.
  int64_t statements = 0;
};

/// Replaces any log in `folder` with a durable one that has only this record. After a failure,
/// either the old or the new log may be on disk.
arrow::Result<std::shared_ptr<TableLog>> StartLog(Disk& disk, const std::string& folder,
                                                  const LogHead& head);

/// Encodes any record after the first. The last of `edits` must be the counts.
std::string EncodeStatement(int64_t number, const EditList& edits);

struct RowLog {
  static arrow::Result<RowLog> Read(Disk& disk, const std::string& folder, bool read_only);

  /// Applies the statements after number `first`, up to number `last`. Returns how many rows they
  /// changed.
  arrow::Result<int64_t> Replay(Rocks& rocks, int64_t first, int64_t last) const;

  std::string path;
  LogHead head;
  TableLog::Contents contents;
};

}  // namespace hayfork::rowstore
