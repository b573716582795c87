// What a row table's log holds. docs/row-format.md has the bytes.

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <arrow/result.h>

#include "stores/row/row_version.h"

namespace hayfork::rowstore {

/// Above every row's key.
inline constexpr std::string_view kCountsKey = "\xFF";

std::string EncodeCounts(const RowCounts& counts);
/// Zeros if none were ever written.
arrow::Result<RowCounts> ReadCounts(std::shared_ptr<Rocks> rocks);

/// The first record.
struct LogHead {
  std::shared_ptr<const TableDefinition> definition;
  /// Names the folder of the RocksDB.
  int64_t generation = 0;
  /// That RocksDB has at least this many.
  int64_t statements = 0;
};

/// Makes a durable log of that record alone, in place of any other. After a failure, either may be
/// the one on disk.
arrow::Result<std::shared_ptr<TableLog>> StartLog(Disk& disk, const std::string& folder,
                                                  const LogHead& head);

/// Any later record. `edits` ends with the counts.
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
