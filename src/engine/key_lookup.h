// Finds a table's rows by a batch of keys, outside SQL.

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/table/table.h"

namespace hayfork {

struct KeyLookup {
  /// The columns of a hash index, in any order. If this is empty, the primary key is used, or else
  /// the only hash index.
  std::vector<std::string> key_columns;
  /// An array for each key column, of a type that converts to the column's without loss.
  arrow::ArrayVector keys;
  /// The columns to return; all when empty.
  std::vector<std::string> columns;
};

/// The rows that a lookup found, in the order of the keys. The rows of one key are in the table's
/// order.
struct KeyedRows {
  std::shared_ptr<arrow::Table> rows;
  /// For each row, its key's position in the batch. A key that is absent or has a NULL gets no row.
  std::vector<int64_t> keys;
  /// Describes a likely mistake in the keys. It is usually empty.
  std::string warning;
};

/// Looks up a batch of keys. `context` may be null only for a table in memory.
arrow::Result<KeyedRows> LookUpKeys(const Table& table, const KeyLookup& lookup,
                                    const std::string& time_zone,
                                    std::shared_ptr<const ReadContext> context = nullptr);

}  // namespace hayfork
