// Runs `hayfork index`, which adds, lists, updates, verifies and drops the indexes of Parquet
// files.

#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <arrow/status.h>

#include "core/index/kind.h"

namespace hayfork {

struct IndexCommand {
  enum Action : uint8_t { kAdd, kList, kUpdate, kVerify, kDrop };

  Action action = kList;
  std::string path;
  std::string index_dir;
  /// The memory for building indexes, as `SET index_memory` takes it.
  std::string memory;
  /// The name of the index to drop or to add.
  std::string name;

  /// The indexes to add. Each is a kind and its columns, as in `a` or `a,b`.
  std::vector<std::pair<const IndexKind*, std::string>> indexes;
  /// Each `name=value` goes to those of the new indexes that have such a parameter.
  std::vector<std::string> parameters;
  int64_t fragment_rows = 0;

  bool skip_unreadable = false;

  /// A condition on partition columns, which limits an update to some of the files.
  std::string where;
  bool rehash = false;
  bool purge = false;
  bool watch = false;
  double interval_seconds = 5;

  std::string format = "table";
};

/// Fails if the options contradict each other. That is a usage error, not a failed job.
arrow::Status CheckIndexCommand(const IndexCommand& command);

arrow::Status RunIndexCommand(const IndexCommand& command);

}  // namespace hayfork
