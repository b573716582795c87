// Runs queries in DuckDB. The layers above need only this header and those that it includes,
// which include none of DuckDB's own.

#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "duckdb/guest_limits.h"
#include "duckdb/lookup/read_lookup.h"
#include "duckdb/query_host.h"
#include "duckdb/syntax/parsed_query.h"

namespace hayfork {

class DuckInstance;

/// Says what to do with a query's text and rows.
struct DuckOptions {
  /// Give stored types, for a table, rather than result types, for a user.
  bool stored_types = false;
  /// Refuse a column that would not come back from Arrow with its SQL type.
  bool same_types = false;
  /// Hayfork wrote the text around the user's, so errors do not quote it.
  bool generated = false;
};

/// The rows of a running query. For one thread at a time.
class DuckRows {
 public:
  virtual ~DuckRows() = default;

  virtual const std::shared_ptr<arrow::Schema>& schema() const = 0;
  /// Returns null after the last batch.
  virtual arrow::Result<std::shared_ptr<arrow::RecordBatch>> Next() = 0;
  /// Whether the query has ended, and has let go of its connection and its host.
  virtual bool has_ended() const = 0;
};

/// One database's DuckDB. It starts on first use, so a program that only looks up keys never pays
/// for it. Any thread may call it.
class DuckDatabase {
 public:
  /// Parses one statement, in the guests' DuckDB if `guest`. `generated` is as in DuckOptions.
  arrow::Result<ParsedQuery> Parse(const std::string& sql, bool guest, bool generated);
  /// Returns the offset of the token at which DuckDB's grammar gives up, if it does.
  arrow::Result<std::optional<size_t>> FindSyntaxError(const std::string& sql, bool guest);

  /// Starts a query, and runs it as far as its first batch. With `can_restart`, it may be started a
  /// second time, with smaller batches.
  arrow::Result<std::unique_ptr<DuckRows>> Execute(const std::shared_ptr<QueryHost>& host,
                                                   const ParsedQuery& query, DuckOptions options,
                                                   bool can_restart);
  /// Binds a query without running it.
  arrow::Status CheckBinding(const std::shared_ptr<QueryHost>& host, const ParsedQuery& query);
  /// Binds a query without running it, and says what it means to the lookup lane.
  arrow::Result<LookupReading> BindLookup(const std::shared_ptr<QueryHost>& host,
                                          const ParsedQuery& query,
                                          std::span<const ArgumentPlace> arguments);

  /// Runs a SET or RESET that Hayfork wrote, of a setting that the whole database shares.
  arrow::Status Configure(const std::string& sql);
  /// Returns the zone's name as DuckDB spells it.
  arrow::Result<std::string> FindTimeZone(const std::string& name);

  /// Stops the queries whose hosts have been cancelled.
  void InterruptCancelled();

  /// Changes the limits of the guests' own DuckDB. Its settings are locked, so later queries get a
  /// new one.
  void EditGuestLimits(const std::function<void(GuestLimits&)>& edit);
  arrow::Result<std::shared_ptr<const ClosedNames>> NamesClosedToGuests();

 private:
  arrow::Result<std::shared_ptr<DuckInstance>> Instance(bool guest = false);

  std::mutex mutex_;
  std::shared_ptr<DuckInstance> instance_;
  std::shared_ptr<DuckInstance> guest_instance_;
  /// The two instances above, and earlier ones that still run a query.
  std::vector<std::weak_ptr<DuckInstance>> started_;
  GuestLimits guest_limits_;
  std::shared_ptr<const ClosedNames> closed_names_;
};

}  // namespace hayfork
