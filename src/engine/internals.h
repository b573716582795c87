// Gives the project's own programs and bindings access to more than the public API.

#pragma once

#include <memory>
#include <string_view>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/snapshot/folder/file_source.h"
#include "format/zone_offsets.h"
#include "hayfork/database.h"
#include "stores/load_options.h"
#include "stores/table_writer.h"

namespace hayfork {

class Disk;

struct Internals {
  static const std::shared_ptr<Engine>& EngineOf(const Database& database) {
    return database.engine_;
  }

  static QueryResult ResultOf(std::unique_ptr<Cursor> cursor);

  /// Works like Database::Open, but reaches the database's folder through `disk`.
  static arrow::Result<Database> Open(DatabaseOptions options, std::shared_ptr<Disk> disk);

  /// Works like Database::Register, and reports progress while it builds the indexes.
  static arrow::Status Load(const Database& database, std::string_view name,
                            arrow::RecordBatchReader& data, const LoadOptions& options);

  /// Works like Load, for rows that already have the stored types of `schema`.
  static arrow::Status LoadRows(const Database& database, std::string_view name,
                                const arrow::Schema& schema, Change rows,
                                const LoadOptions& options);

  /// Gives a name to files that are read in place.
  static arrow::Status AttachFiles(const Database& database, std::string_view name,
                                   const FileSource& source);

  /// Creates a pod's view. `name` is spelled as in SQL, with any quotes that it needs.
  static arrow::Status DefineView(const Database& database, std::string_view name,
                                  std::string_view query);

  /// Returns a function that asks the session's DuckDB about time zones. It leaves the session
  /// itself alone, so it may be called while a result is being read.
  static ZoneLookup ZoneLookupOf(const Session& session);
};

}  // namespace hayfork
