// Finds out which indexes would help a table of files. docs/files.md describes the method.

#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "core/snapshot/folder/folder_table.h"
#include "engine/advice/trial.h"
#include "hayfork/database.h"

namespace hayfork {

struct Advice {
  /// The fields of the index, or else the one field that needs none.
  std::vector<FieldRef> fields;
  /// Null when no index is advised.
  const IndexKind* kind = nullptr;
  /// The trial of that kind or, if none is advised, of the best kind that was tried.
  std::optional<TrialOutcome> outcome;
  bool exists = false;
  std::string reason;
};

bool IsSmallEnoughToScan(const FolderTable& table);

/// Returns why no query could gain by an index on a column, or "" if one could.
std::string ObstacleToIndex(const FolderTable& table, int column);

/// Returns at least one piece of advice for each column, or for the fields inside it, in column
/// order. It assumes the queries that are usual on such values. `on_progress` may be empty.
arrow::Result<std::vector<Advice>> Advise(const FolderTable& table, const ReadContext& context,
                                          const std::function<void(const Progress&)>& on_progress);

}  // namespace hayfork
