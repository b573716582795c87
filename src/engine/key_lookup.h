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
  /// The columns of a hash index, in any order. When empty, those of the primary key, or else of
  /// the only hash index.
  std::vector<std::string> key_columns;
  /// An array for each key column, of a type that converts to the column's without loss.
  arrow::ArrayVector keys;
  /// The columns to return; all when empty.
  std::vector<std::string> columns;
};

/// In the order of the keys, and a key's rows in the table's order.
struct KeyedRows {
  std::shared_ptr<arrow::Table> rows;
  /// For each row, its key's place in the batch. An absent key, or one with a NULL, has no row.
  std::vector<int64_t> keys;
  /// Of a likely mistake in the keys; mostly empty.
  std::string warning;
};

/// A table that does not lie in memory, as from Execution::Resolve, needs a `context`.
arrow::Result<KeyedRows> LookUpKeys(const Table& table, const KeyLookup& lookup,
                                    const std::string& time_zone,
                                    std::shared_ptr<const ReadContext> context = nullptr);

}  // namespace hayfork
