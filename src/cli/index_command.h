// `hayfork index`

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
  /// A size, as SET index_memory takes it.
  std::string memory;
  /// Of the index to drop, or of the one to add.
  std::string name;

  /// To add: each kind with its columns, `a` or `a,b`.
  std::vector<std::pair<const IndexKind*, std::string>> indexes;
  /// `name=value`, for those of the indexes that take it.
  std::vector<std::string> parameters;
  int64_t fragment_rows = 0;

  bool skip_unreadable = false;

  /// To update: a condition on partitions.
  std::string where;
  bool rehash = false;
  bool purge = false;
  bool watch = false;
  double interval_seconds = 5;

  std::string format = "table";
};

/// Fails if the options do not make sense together, which is a wrong call and not a failed job.
arrow::Status CheckIndexCommand(const IndexCommand& command);

arrow::Status RunIndexCommand(const IndexCommand& command);

}  // namespace hayfork
