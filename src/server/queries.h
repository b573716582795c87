// Runs clients' statements within the server's limits, for either protocol.
//
// A lookup in memory runs at once. A lookup that reads storage needs a slot from one admission
// queue, and every other statement a slot from a second one, so no scan holds up a lookup.

#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include <arrow/result.h>

#include "server/admission_queue.h"
#include "server/keys.h"
#include "server/log.h"
#include "server/metrics.h"
#include "server/options.h"
#include "server/refresher.h"
#include "sql/guest/guest_session.h"

namespace hayfork {

class Queries;

struct QueryRequest {
  Protocol protocol = Protocol::kHttp;
  Access access = Access::kRead;
  std::string sql;
  std::vector<Value> parameters;
  /// Returns whether the client has left. Another thread calls it until the query ends or is
  /// parked.
  std::function<bool()> is_abandoned;
};

/// Holds a statement from its arrival to its last row, for one thread at a time. The statement is
/// stopped when its client leaves, its time is up or memory runs short, even if nobody is reading
/// it.
class RunningQuery {
 public:
  RunningQuery(Queries& queries, QueryRequest request);
  ~RunningQuery();

  /// A statement that returns no rows gets one, with the `count` of the rows that it changed.
  const std::shared_ptr<arrow::Schema>& schema() const { return schema_; }
  std::optional<int64_t> rows_changed() const { return rows_changed_; }

  /// Returns the next batch, or null after the last.
  arrow::Result<std::shared_ptr<arrow::RecordBatch>> Next();

  /// Releases the admission slot and the client, until another call comes for the rows.
  void Park();
  /// Attaches a parked query to a new call. Returns false if the query was dropped meanwhile.
  arrow::Result<bool> Resume(std::function<bool()> is_abandoned);

 private:
  friend class Queries;

  arrow::Status Open();
  arrow::Status OpenCursor();
  arrow::Status Enter(AdmissionQueue& queue);
  /// Counts the statement in the metrics and frees all that it holds. Returns the client's error.
  arrow::Status End(const arrow::Status& status);

  Queries& queries_;
  /// Its `is_abandoned` is guarded by the mutex of `queries_`.
  QueryRequest request_;
  const Stopwatch arrived_;
  std::unique_ptr<GuestSession> session_;
  std::shared_ptr<arrow::Schema> schema_;
  std::optional<int64_t> rows_changed_;
  /// Whether the statement needs the SQL engine, and so an admission slot and memory.
  std::atomic<bool> heavy_ = false;
  /// Once this is set, `stop_reason_` no longer changes.
  std::atomic<bool> stopped_ = false;
  arrow::Status stop_reason_;
  std::mutex mutex_;  // guards the rest
  AdmissionQueue::Slot slot_;
  std::unique_ptr<Cursor> cursor_;
  std::optional<arrow::Status> ended_;
};

/// Makes the single row that is returned for a statement with no rows of its own.
arrow::Result<std::shared_ptr<arrow::RecordBatch>> CountRow(int64_t rows_changed);

/// Describes the parameters and the result of a prepared statement.
struct QueryShape {
  std::vector<std::string> parameters;
  bool only_reads = false;
  /// Null if the statement returns no rows, or if its columns are known only once it runs.
  std::shared_ptr<arrow::Schema> columns;
};

/// Starts statements, and watches those that are running. Any thread may use it.
class Queries {
 public:
  /// The arguments must outlive it.
  Queries(const ServerOptions& options, std::shared_ptr<Engine> engine, const Pod& pod,
          const Refresher& refresher, Log& log);

  /// Waits for an admission slot, and runs the statement up to its first rows. A write is then
  /// done.
  arrow::Result<std::unique_ptr<RunningQuery>> Start(QueryRequest request);

  arrow::Result<QueryShape> Describe(QueryRequest request);

  /// Makes a session for a thread that does its own lookups in memory, and reports them below.
  std::unique_ptr<GuestSession> NewSession() const;
  void NoteSuccess(Protocol protocol, std::string_view sql, const Stats& stats, double elapsed_us);
  /// Counts and logs a failure, including that of a statement that was refused before it started.
  void NoteFailure(Protocol protocol, std::string_view sql, const arrow::Status& status);

  /// Stops every running statement, and every one that starts later.
  void StopAll();

  void Write(MetricsText& out) const;

 private:
  friend class RunningQuery;

  void Watch(const std::stop_token& stop);
  arrow::Status ReasonToStop(const RunningQuery& query, bool short_of_memory) const;
  arrow::Status ShortOfMemory() const;

  const ServerOptions& options_;
  const std::shared_ptr<Engine> engine_;
  const Pod& pod_;
  const Refresher& refresher_;
  Log& log_;
  Metrics metrics_;
  std::set<std::string> pod_names_;
  AdmissionQueue lookups_;
  AdmissionQueue others_;
  std::mutex mutex_;  // guards the rest
  std::vector<std::unique_ptr<GuestSession>> idle_sessions_;
  std::set<RunningQuery*> running_;
  bool stopping_ = false;
  std::condition_variable_any stop_requested_;
  std::jthread watcher_;
};

}  // namespace hayfork
