#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "engine/session_pool.h"
#include "hayfork/database.h"
#include "rows.h"

namespace hayfork::python {

/// Implements hayfork.Database. Any thread may call it, but must hold the GIL.
class Connection {
 public:
  /// An index's columns, kind, uniqueness, name and parameters.
  using IndexFields = std::tuple<std::vector<std::string>, std::string, bool, std::string,
                                 std::map<std::string, std::string>>;

  Connection(const std::string& path, const std::string& pod, bool read_only);

  Rows Sql(nb::handle query, nb::handle parameters);
  std::unique_ptr<Stream> StreamSql(nb::handle query, nb::handle parameters);

  /// Registers an Arrow table. Those of its buffers that Python could change are copied.
  void Register(const std::string& name, nb::handle table, std::vector<std::string> primary_key,
                const std::vector<IndexFields>& indexes, std::optional<int64_t> fragment_rows,
                bool replace) const;

  /// Whether a table or a view has this name.
  bool HasTable(std::string_view name) const;

  /// Looks up rows by key. With `keep_absent`, it also returns the indices that take one row for
  /// each key from those rows, with NULL for a key that is absent.
  nb::tuple Lookup(const std::string& name, bool is_path, std::vector<std::string> key_columns,
                   const nb::list& keys, std::vector<std::string> columns, bool keep_absent) const;

  /// Whether a statement has written since the last call.
  bool TakeWrote() { return std::exchange(wrote_, false); }

  void Cancel() const;
  /// Closes the database. Statements that are running go on to their end.
  void Close() { state_.Reset(); }
  void CheckOpen() const { Open(); }

 private:
  struct State {
    Database database;
    std::shared_ptr<SessionPool> sessions;
  };

  std::shared_ptr<State> Connect(DatabaseOptions options) const;
  std::shared_ptr<State> Open() const;

  const std::shared_ptr<PendingWarnings> warnings_ = std::make_shared<PendingWarnings>();
  ProcessBound<State> state_;
  bool wrote_ = false;
};

}  // namespace hayfork::python
