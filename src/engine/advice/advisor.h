// Which indexes would help a table of files. docs/files.md describes the method.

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
  /// As FieldLabel gives it.
  std::string column;
  /// Null when no index is advised.
  const IndexKind* kind = nullptr;
  /// Of that kind, or of the best that was tried.
  std::optional<TrialOutcome> outcome;
  bool exists = false;
  std::string reason;
  bool is_nested = false;
};

/// The conditions that some queries put on each column and its fields, by its name in lower case.
using QueryConditions = std::map<std::string, std::vector<Condition>>;

/// At least one for each column, or for fields inside it, in their order. With `queries`, only what
/// they ask counts. `on_progress` may be empty.
arrow::Result<std::vector<Advice>> Advise(const FolderTable& table,
                                          const std::optional<QueryConditions>& queries,
                                          const ReadContext& context,
                                          const std::function<void(const Progress&)>& on_progress);

}  // namespace hayfork
