// Checks or copies a whole database folder. Both jobs only read it, so a writer may go on
// meanwhile.

#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "hayfork/database.h"
#include "stores/durable_table.h"

namespace hayfork {

struct TableCheck {
  /// The table's name as SQL spells it.
  std::string table;
  int64_t rows = 0;
  Damage damage;
};

/// Checks each durable table. Damage is reported in the result, and is not an error.
arrow::Result<std::vector<TableCheck>> CheckDatabase(const Database& database,
                                                     const std::function<bool()>& cancelled);

/// Copies the database to the folder `target`. `database` must have been opened read-only.
arrow::Status BackUpDatabase(const Database& database, const std::string& target,
                             const std::function<bool()>& cancelled);

}  // namespace hayfork
