// What the project's own front doors may do beyond the public API.

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/snapshot/folder/file_source.h"
#include "core/table/table.h"
#include "hayfork/database.h"
#include "stores/load_options.h"

namespace hayfork {

class Disk;

struct Internals {
  static const std::shared_ptr<Engine>& EngineOf(const Database& database) {
    return database.engine_;
  }

  static QueryResult ResultOf(std::unique_ptr<Cursor> cursor);

  /// As Database::Open, with the folder on `disk`.
  static arrow::Result<Database> Open(DatabaseOptions options, std::shared_ptr<Disk> disk);

  /// As Database::Register. Reports progress while it builds the indexes.
  static arrow::Status Load(const Database& database, std::string_view name,
                            arrow::RecordBatchReader& data, const LoadOptions& options);

  /// As Load, from rows that are fit for a table of `schema`.
  static arrow::Status LoadRows(const Database& database, std::string_view name,
                                const arrow::Schema& schema, Change rows,
                                const LoadOptions& options);

  /// Gives a name to files that are read in place.
  static arrow::Status AttachFiles(const Database& database, std::string_view name,
                                   const FileSource& source);

  /// Makes a pod's view. `name` is SQL.
  static arrow::Status DefineView(const Database& database, std::string_view name,
                                  std::string_view query);

  /// Each value of a result's batch as SQL prints it, in the session's time zone: a batch of the
  /// same shape whose columns are all utf8. NULL stays NULL.
  static arrow::Result<std::shared_ptr<arrow::RecordBatch>> RenderText(
      Session& session, const std::shared_ptr<arrow::RecordBatch>& batch);

  /// The same, with each value as JSON text.
  static arrow::Result<std::shared_ptr<arrow::RecordBatch>> RenderJson(
      Session& session, const std::shared_ptr<arrow::RecordBatch>& batch);
};

}  // namespace hayfork
