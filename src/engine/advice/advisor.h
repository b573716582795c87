// Finds out which indexes would help a table of files. docs/files.md describes the method.

#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "core/snapshot/folder/folder_table.h"
#include "engine/advice/trial.h"
#include "hayfork/database.h"

namespace hayfork {

struct Advice {
  /// The field's name, as FieldLabel writes it.
  std::string column;
  /// Null when no index is advised.
  const IndexKind* kind = nullptr;
  /// The trial of that kind or, if none is advised, of the best kind that was tried.
  std::optional<TrialOutcome> outcome;
  bool exists = false;
  std::string reason;
  bool is_nested = false;
};

/// Maps each column's name, in lower case, to the conditions that some queries put on it and its
/// fields.
using QueryConditions = std::map<std::string, std::vector<Condition>>;

/// Returns at least one piece of advice for each column, or for the fields inside it, in column
/// order. With `queries`, it considers only their conditions. `on_progress` may be empty.
arrow::Result<std::vector<Advice>> Advise(const FolderTable& table,
                                          const std::optional<QueryConditions>& queries,
                                          const ReadContext& context,
                                          const std::function<void(const Progress&)>& on_progress);

}  // namespace hayfork
