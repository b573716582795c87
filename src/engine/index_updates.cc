#include "engine/index_updates.h"

#include "engine/internals.h"
#include "sql/engine.h"
#include "sql/run/set.h"

namespace hayfork {

arrow::Result<int64_t> ParseIndexMemory(const Database& database, const std::string& size) {
  Settings settings;
  if (!size.empty()) {
    ARROW_RETURN_NOT_OK(RunSet({"index_memory", size}, *Internals::EngineOf(database), &settings));
  }
  return settings.index_memory;
}

FileStore& FileStoreOf(const Database& database) { return *Internals::EngineOf(database)->files; }

}  // namespace hayfork
