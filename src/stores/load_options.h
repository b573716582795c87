#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hayfork/table_options.h"

namespace hayfork {

/// Keeps one of the loaded rows that share a key, where the load would otherwise fail.
struct ConflictRule {
  /// The columns of each key that it watches: the primary key, or a unique index. There is only one
  /// if `keep_last` is set.
  std::vector<std::vector<std::string>> keys;
  bool keep_last = true;
};

/// How a table that is loaded from a source differs from one that is registered.
struct LoadOptions {
  TableOptions table;
  std::optional<ConflictRule> on_conflict;
  /// When not empty, writes are refused, and this says why and what to change.
  std::string read_only_reason;
  /// Take the place of a table of the same name, rather than fail.
  bool replace = false;
};

}  // namespace hayfork
