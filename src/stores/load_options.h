#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hayfork/table_options.h"

namespace hayfork {

/// Says which row to keep when loaded rows have the same key. Without a rule, such a load fails.
struct ConflictRule {
  /// The columns of each key that the rule covers: the primary key, or a unique index. With
  /// `keep_last`, there is only one key.
  std::vector<std::vector<std::string>> keys;
  bool keep_last = true;
};

/// The options for loading a memory table from a source, such as a pod's dataset.
struct LoadOptions {
  TableOptions table;
  std::optional<ConflictRule> on_conflict;
  /// If this is not empty, writes are refused. It says why, and what to change.
  std::string read_only_reason;
};

}  // namespace hayfork
