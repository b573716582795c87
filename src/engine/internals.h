// Gives the project's own programs and bindings access to more than the public API.

#pragma once

#include <memory>
#include <string_view>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "format/zone_offsets.h"
#include "hayfork/database.h"

namespace hayfork {

class Disk;

struct Internals {
  static const std::shared_ptr<Engine>& EngineOf(const Database& database) {
    return database.engine_;
  }

  static QueryResult ResultOf(std::unique_ptr<Cursor> cursor);

  /// Works like Database::Open, but reaches the database's folder through `disk`.
  static arrow::Result<Database> Open(DatabaseOptions options, std::shared_ptr<Disk> disk);

  /// Works like Database::Register. With `replace`, a table of the same name gives way.
  static arrow::Status Load(const Database& database, std::string_view name,
                            arrow::RecordBatchReader& data, const TableOptions& options,
                            bool replace);

  /// Returns a function that asks the session's DuckDB about time zones. It leaves the session
  /// itself alone, so it may be called while a result is being read.
  static ZoneLookup ZoneLookupOf(const Session& session);
};

}  // namespace hayfork
