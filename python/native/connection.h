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

/// What lies behind hayfork.Database. Call it with the GIL, from any thread.
class Connection {
 public:
  /// Columns, kind, whether unique, name and parameters.
  using IndexFields = std::tuple<std::vector<std::string>, std::string, bool, std::string,
                                 std::map<std::string, std::string>>;

  Connection(const std::string& path, const std::string& pod, bool read_only);

  Rows Sql(nb::handle query, nb::handle parameters);
  std::unique_ptr<Stream> StreamSql(nb::handle query, nb::handle parameters);

  /// Copies those of the table's buffers that could change.
  void Register(const std::string& name, nb::handle table, std::vector<std::string> primary_key,
                const std::vector<IndexFields>& indexes, std::optional<int64_t> fragment_rows,
                bool replace) const;

  /// Whether a table or a view has this name.
  bool HasTable(std::string_view name) const;

  /// Returns the rows found. With `keep_absent`, also the places to take from them so that each
  /// key has a row, NULL for an absent one.
  nb::tuple Lookup(const std::string& name, bool is_path, std::vector<std::string> key_columns,
                   const nb::list& keys, std::vector<std::string> columns, bool keep_absent) const;

  /// Whether a statement has written since the last call.
  bool TakeWrote() { return std::exchange(wrote_, false); }

  void Cancel() const;
  /// Statements that are running go on to their end.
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
