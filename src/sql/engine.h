#pragma once

#include "catalog/catalog.h"
#include "catalog/compaction_thread.h"
#include "hayfork/database.h"
#include "sql/duck.h"

namespace hayfork {

/// What the sessions of one database share.
struct Engine {
  explicit Engine(DatabaseOptions given) : options(std::move(given)) {}

  const DatabaseOptions options;
  const std::shared_ptr<FileStore> files = std::make_shared<FileStore>(options.on_warning);
  Catalog catalog;
  CompactionThread compaction{catalog, files};
  Duck duck;
};

}  // namespace hayfork
