// The bridge to DuckDB. This header keeps DuckDB's own out of the code above it.

#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "sql/cursor.h"
#include "sql/execution.h"

namespace hayfork {

class DuckInstance;
struct ClosedNames;

/// What the queries of a server's clients may use between them.
struct GuestLimits {
  int64_t memory_bytes = int64_t{1} << 30;
  /// On disk, for what does not fit in memory.
  int64_t spill_bytes = 0;
  /// The files behind datasets that DuckDB reads in place.
  std::set<std::string> files;
  /// Those that hold the clean copies of such files.
  std::set<std::string> folders;

  bool operator==(const GuestLimits&) const = default;
};

/// What to do with a query's text and rows.
struct DuckOptions {
  /// Give stored types, for a table, rather than result types, for a user.
  bool stored_types = false;
  /// Refuse a column that would not come back from Arrow with its SQL type.
  bool same_types = false;
  /// Hayfork wrote the text around the user's, so errors do not quote it.
  bool generated = false;
};

/// One database's DuckDB. It starts on first use, which a program that only looks up keys never
/// makes. Any thread may call it.
class Duck {
 public:
  /// Starts one query, or one COPY TO. The rows stream.
  arrow::Result<std::unique_ptr<Cursor>> Query(const std::shared_ptr<Execution>& execution,
                                               const std::string& sql, DuckOptions options = {});

  /// All the rows of a query that Hayfork wrote, in stored types.
  arrow::Result<arrow::RecordBatchVector> Fetch(const std::shared_ptr<Execution>& execution,
                                                const std::string& sql);

  /// The columns that a query would give, in stored types. Reads no rows.
  arrow::Result<std::shared_ptr<arrow::Schema>> Columns(const std::shared_ptr<Execution>& execution,
                                                        std::string_view query);

  /// The same, and an error for a query that cannot be a view.
  arrow::Result<std::shared_ptr<arrow::Schema>> ViewColumns(
      const std::shared_ptr<Execution>& execution, const std::string& query);

  arrow::Status CheckSyntax(const std::string& sql);

  /// Runs a SET or RESET that Hayfork wrote, of a setting that the whole database shares.
  arrow::Status Configure(const std::string& sql);

  /// The zone's name as DuckDB spells it, or an error.
  arrow::Result<std::string> FindTimeZone(const std::string& name);

  /// Stops the queries of executions that have been cancelled.
  void InterruptCancelled();

  /// Guests have a DuckDB of their own. Its settings are locked, so a change starts another for
  /// the queries to come.
  void EditGuestLimits(const std::function<void(GuestLimits&)>& edit);
  arrow::Result<std::shared_ptr<const ClosedNames>> NamesClosedToGuests();

 private:
  /// As Query, without rewriting the text.
  arrow::Result<std::unique_ptr<Cursor>> Start(const std::shared_ptr<Execution>& execution,
                                               const std::string& sql, DuckOptions options);
  arrow::Result<std::shared_ptr<DuckInstance>> Instance(bool guest = false);

  std::mutex mutex_;
  std::shared_ptr<DuckInstance> instance_;
  std::shared_ptr<DuckInstance> guest_instance_;
  /// Those two, and earlier ones that still run a query.
  std::vector<std::weak_ptr<DuckInstance>> started_;
  GuestLimits guest_limits_;
  std::shared_ptr<const ClosedNames> closed_names_;
};

}  // namespace hayfork
