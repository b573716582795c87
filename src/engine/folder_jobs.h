// Jobs over a whole database folder. Both open it read-only, so a writer may go on meanwhile.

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
  /// As SQL names it.
  std::string table;
  int64_t rows = 0;
  Damage damage;
};

/// Each of the durable tables. Damage is a finding, not an error.
arrow::Result<std::vector<TableCheck>> CheckDatabase(const Database& database,
                                                     const std::function<bool()>& cancelled);

/// `database` was opened read-only.
arrow::Status BackUpDatabase(const Database& database, const std::string& target,
                             const std::function<bool()>& cancelled);

}  // namespace hayfork
