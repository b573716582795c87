#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "hayfork/session.h"
#include "hayfork/table_options.h"
#include "hayfork/version.h"

namespace hayfork {

struct Engine;

/// Reports how far a long job has come.
struct Progress {
  std::string task;  ///< such as "loading orders"
  int64_t done = 0;
  int64_t total = 0;  ///< 0 when unknown
};

struct DatabaseOptions {
  /// A database folder, which is created if it does not exist. Only one Database at a time may
  /// write to it. It is closed once the last copy of the Database, its sessions and its streaming
  /// results are gone. Without a path, nothing is stored.
  std::string path;
  /// Reads the folder as it is now and changes nothing. Another process may be writing to it.
  bool read_only = false;
  /// A spicepod file, or a folder that holds one. Its datasets and views are loaded.
  std::string pod;
  /// Both callbacks are optional. They may be called from any thread, but one call at a time.
  std::function<void(const std::string&)> on_warning;
  std::function<void(const Progress&)> on_progress;
};

/// A set of tables. Copies refer to the same set, and any thread may use one.
class Database {
 public:
  static arrow::Result<Database> Open(DatabaseOptions options = {});

  Session Connect() const;

  /// Makes a memory table of `data`, or fails and changes nothing. `name` is `table` or
  /// `schema.table`, quoted as in SQL where a part holds a dot.
  ///
  /// The table shares the data's buffers, which must not change afterwards; writes to the table
  /// leave them alone. docs/sql.md lists the few Arrow types that are converted instead.
  arrow::Status Register(std::string_view name, const arrow::Table& data,
                         const TableOptions& options = {}) const;
  arrow::Status Register(std::string_view name, arrow::RecordBatchReader& data,
                         const TableOptions& options = {}) const;

 private:
  friend struct Internals;
  explicit Database(std::shared_ptr<Engine> engine);

  std::shared_ptr<Engine> engine_;
};

}  // namespace hayfork
