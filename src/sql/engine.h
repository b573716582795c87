#pragma once

#include "catalog/catalog.h"
#include "catalog/compaction_thread.h"
#include "hayfork/database.h"
#include "sql/duck.h"
#include "sql/lane/bound_lookup.h"

namespace hayfork {

/// What the sessions of one database share.
struct Engine {
  explicit Engine(DatabaseOptions given) : options(std::move(given)) {}

  const DatabaseOptions options;
  const std::shared_ptr<FileStore> files = std::make_shared<FileStore>(options.on_warning);
  Catalog catalog;
  CompactionThread compaction{catalog, files};
  Duck duck;
  SharedLookups lookups;
};

}  // namespace hayfork
