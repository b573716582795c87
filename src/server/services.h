#pragma once

#include <atomic>

#include "server/keys.h"
#include "server/log.h"
#include "server/options.h"
#include "server/queries.h"
#include "server/refresher.h"

namespace hayfork {

/// Holds the parts of the server that HTTP and Flight share. Any thread may use it.
struct Services {
  const ServerOptions& options;
  Engine& engine;
  const Pod& pod;
  const Keys& keys;
  Log& log;
  Refresher& refresher;
  Queries& queries;
  /// Set once the server is shutting down, and only finishes what it has begun.
  std::atomic<bool> draining = false;
};

}  // namespace hayfork
