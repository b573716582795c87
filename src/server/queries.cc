#include "server/queries.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include <arrow/api.h>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "server/log_text.h"
#include "server/memory.h"
#include "sql/guest/guest_policy.h"

namespace hayfork {
namespace {

constexpr std::chrono::milliseconds kWatchInterval(20);
constexpr size_t kMostIdleSessions = 64;

/// Lookups that read storage mostly wait, so many more than the cores are worth running.
int64_t LookupsAtOnce() { return std::max(32, 4 * CoreCount()); }

}  // namespace

arrow::Result<std::shared_ptr<arrow::RecordBatch>> CountRow(int64_t rows_changed) {
  ARROW_ASSIGN_OR_RAISE(auto count,
                        arrow::MakeArrayFromScalar(arrow::Int64Scalar(rows_changed), 1));
  return arrow::RecordBatch::Make(arrow::schema({arrow::field("count", arrow::int64())}), 1,
                                  {std::move(count)});
}

RunningQuery::RunningQuery(Queries& queries, QueryRequest request)
    : queries_(queries), request_(std::move(request)) {
  const std::scoped_lock lock(queries_.mutex_);
  if (queries_.idle_sessions_.empty()) {
    session_ = queries_.NewSession();
  } else {
    session_ = std::move(queries_.idle_sessions_.back());
    queries_.idle_sessions_.pop_back();
  }
  queries_.running_.insert(this);
}

RunningQuery::~RunningQuery() {
  std::unique_lock lock(queries_.mutex_);
  queries_.running_.erase(this);
  const bool parked = !request_.is_abandoned;
  lock.unlock();
  // A write has happened, and a client may have wanted only a query's columns.
  if (const std::scoped_lock own(mutex_); cursor_) {
    std::ignore = End(rows_changed_ || parked ? arrow::Status::OK() : Cancelled());
  }
  lock.lock();
  if (queries_.idle_sessions_.size() < kMostIdleSessions) {
    queries_.idle_sessions_.push_back(std::move(session_));
  }
}

arrow::Status RunningQuery::Enter(AdmissionQueue& queue) {
  slot_.reset();
  ARROW_ASSIGN_OR_RAISE(slot_, queue.Enter([&] { return stopped_.load(); }));
  return stopped_ ? Cancelled() : arrow::Status::OK();
}

arrow::Status RunningQuery::OpenCursor() try {
  const std::string& sql = request_.sql;
  ARROW_ASSIGN_OR_RAISE(cursor_, session_->LookUpInStore(sql, request_.parameters));
  if (!cursor_ && session_->HasLookupShape(sql)) {
    ARROW_RETURN_NOT_OK(Enter(queries_.lookups_));
    ARROW_ASSIGN_OR_RAISE(cursor_, session_->LookUp(sql, request_.parameters));
    slot_.reset();
  }
  if (cursor_) return arrow::Status::OK();
  heavy_ = true;
  ARROW_RETURN_NOT_OK(Enter(queries_.others_));
  if (ResidentBytes() > queries_.options_.max_memory_bytes) {
    ReleaseFreeMemory();
    if (ResidentBytes() > queries_.options_.max_memory_bytes) return queries_.ShortOfMemory();
  }
  return session_->Run(sql, request_.parameters, request_.access == Access::kWrite).Value(&cursor_);
} catch (const std::bad_alloc&) {
  return OutOfMemory();
}

arrow::Status RunningQuery::Open() {
  const std::scoped_lock lock(mutex_);
  if (const arrow::Status status = OpenCursor(); !status.ok()) return End(status);
  if (cursor_->schema()->num_fields() == 0) {
    rows_changed_ = cursor_->rows_changed();
    heavy_ = false;
    slot_.reset();
    ARROW_ASSIGN_OR_RAISE(auto row, CountRow(*rows_changed_));
    cursor_ = FinishedCursor(std::move(row), cursor_->stats());
  }
  schema_ = cursor_->schema();
  return arrow::Status::OK();
}

arrow::Result<std::shared_ptr<arrow::RecordBatch>> RunningQuery::Next() {
  const std::scoped_lock lock(mutex_);
  arrow::Result<std::shared_ptr<arrow::RecordBatch>> batch = nullptr;
  if (!ended_) {
    try {
      // A write that has happened is never reported as stopped.
      batch = stopped_ && !rows_changed_ ? Cancelled() : cursor_->NextBatch();
    } catch (const std::bad_alloc&) {
      batch = OutOfMemory();
    }
    if (batch.ok() && *batch) return batch;
  }
  ARROW_RETURN_NOT_OK(End(batch.status()));
  return nullptr;
}

void RunningQuery::Park() {
  {
    const std::scoped_lock lock(queries_.mutex_);
    request_.is_abandoned = nullptr;
  }
  const std::scoped_lock lock(mutex_);
  slot_.reset();
}

arrow::Result<bool> RunningQuery::Resume(std::function<bool()> is_abandoned) {
  {
    const std::scoped_lock lock(queries_.mutex_);
    request_.is_abandoned = std::move(is_abandoned);
  }
  const std::scoped_lock lock(mutex_);
  if (ended_ || stopped_) return false;
  const arrow::Status entered = heavy_ ? Enter(queries_.others_) : arrow::Status::OK();
  if (!entered.ok()) return End(entered);
  return true;
}

arrow::Status RunningQuery::End(const arrow::Status& status) {
  if (ended_) return *ended_;
  ended_ = !status.ok() && stopped_ ? stop_reason_ : queries_.pod_.Redact(status);
  std::optional<arrow::Status> logged;
  if (OutcomeOf(*ended_) == Outcome::kInvalid) {
    if (arrow::Status missing = queries_.refresher_.CheckLoaded(request_.sql); !missing.ok()) {
      ended_ = std::move(missing);
      // The client is told why the load failed, which may quote the dataset's values.
      logged = Refusal(Outcome::kUnavailable, "a dataset that it names has not loaded");
    }
  }
  if (!ended_->ok()) {
    queries_.NoteFailure(request_.protocol, request_.sql, logged.value_or(*ended_));
  } else if (cursor_) {
    queries_.NoteSuccess(request_.protocol, request_.sql, cursor_->stats(), arrived_.elapsed_us());
  }
  cursor_.reset();
  slot_.reset();
  return *ended_;
}

Queries::Queries(const ServerOptions& options, std::shared_ptr<Engine> engine, const Pod& pod,
                 const Refresher& refresher, Log& log)
    : options_(options),
      engine_(std::move(engine)),
      pod_(pod),
      refresher_(refresher),
      log_(log),
      lookups_(LookupsAtOnce(), options.max_queued),
      others_(options.max_running, options.max_queued) {
  for (const DatasetSpec& dataset : pod.spec().datasets)
    pod_names_.insert(TableNameOf(dataset.name).Key());
  for (const ViewSpec& view : pod.spec().views) pod_names_.insert(TableNameOf(view.name).Key());
  watcher_ = std::jthread(std::bind_front(&Queries::Watch, this));
}

std::unique_ptr<GuestSession> Queries::NewSession() const {
  Settings settings;
  settings.scan.max_scan_bytes = options_.max_scan_bytes;
  settings.skip_unreadable_files = options_.skip_unreadable_files;
  settings.trust_listing_seconds = options_.trust_listing_seconds;
  return std::make_unique<GuestSession>(engine_, pod_names_, std::move(settings));
}

arrow::Result<std::unique_ptr<RunningQuery>> Queries::Start(QueryRequest request) {
  auto query = std::make_unique<RunningQuery>(*this, std::move(request));
  ARROW_RETURN_NOT_OK(query->Open());
  return query;
}

arrow::Result<QueryShape> Queries::Describe(QueryRequest request) {
  RunningQuery query(*this, std::move(request));
  const std::scoped_lock lock(query.mutex_);
  GuestSession& session = *query.session_;
  const std::string& sql = query.request_.sql;
  const auto parsed = session.Check(sql, query.request_.access == Access::kWrite);
  if (!parsed.ok()) return query.End(parsed.status());
  QueryShape shape{.parameters = parsed->parameters, .only_reads = OnlyReads(parsed->statement)};
  if (const auto* select = std::get_if<ast::Query>(&parsed->statement)) {
    query.heavy_ = !session.HasLookupShape(sql);
    const arrow::Status entered = query.Enter(query.heavy_ ? others_ : lookups_);
    if (!entered.ok()) return query.End(entered);
    // It may fail only for want of its parameters; a real fault will show when it runs.
    shape.columns = session.Columns(*select, shape.parameters.size()).ValueOr(nullptr);
  }
  std::ignore = query.End(arrow::Status::OK());
  return shape;
}

void Queries::NoteSuccess(Protocol protocol, std::string_view sql, const Stats& stats,
                          double elapsed_us) {
  metrics_.CountSuccess(protocol, stats, elapsed_us);
  if (!options_.log_queries) return;
  log_.Info("query", {{"protocol", kProtocolNames[static_cast<size_t>(protocol)]},
                      {"lane", stats.lane == Lane::kLookup ? "lookup" : "sql"},
                      {"milliseconds", elapsed_us / 1000},
                      {"sql", sql}});
}

void Queries::NoteFailure(Protocol protocol, std::string_view sql, const arrow::Status& status) {
  const Outcome outcome = OutcomeOf(status);
  metrics_.CountFailure(protocol, outcome);
  const std::string text = options_.log_queries
                               ? std::string(sql)
                               : StatementWithoutValues(sql, *engine_->catalog.Pin());
  log_.Warn("query_failed", {{"protocol", kProtocolNames[static_cast<size_t>(protocol)]},
                             {"outcome", kOutcomeNames[static_cast<size_t>(outcome)]},
                             {"error", log_.Describe(status)},
                             {"sql", text}});
}

void Queries::StopAll() {
  const std::scoped_lock lock(mutex_);
  stopping_ = true;
}

arrow::Status Queries::ShortOfMemory() const {
  return Refusal(Outcome::kOutOfMemory,
                 fmt::format("out of memory: the server is past its --max-memory of {}MiB",
                             options_.max_memory_bytes >> 20));
}

arrow::Status Queries::ReasonToStop(const RunningQuery& query, bool short_of_memory) const {
  if (stopping_) return Refusal(Outcome::kUnavailable, "the server is stopping");
  if (query.request_.is_abandoned && query.request_.is_abandoned()) return Cancelled();
  if (const int64_t limit_ms = options_.query_timeout.count();
      query.arrived_.elapsed_us() / 1000 > static_cast<double>(limit_ms)) {
    return Refusal(
        Outcome::kTimeout,
        fmt::format("the statement took longer than the --query-timeout of {}ms", limit_ms));
  }
  return short_of_memory && query.heavy_ ? ShortOfMemory() : arrow::Status::OK();
}

void Queries::Watch(const std::stop_token& stop) {
  /// The lock keeps the query from being destroyed.
  struct Ending {
    RunningQuery* query;
    std::unique_lock<std::mutex> idle;
    bool parked;
  };
  std::vector<Ending> endings;
  std::unique_lock lock(mutex_);
  while (!stop_requested_.wait_for(lock, stop, kWatchInterval,
                                   [&] { return stop.stop_requested(); })) {
    const bool short_of_memory = !running_.empty() && ResidentBytes() > options_.max_memory_bytes;
    std::erase_if(running_, [&](RunningQuery* query) {
      if (!query->stopped_) {
        query->stop_reason_ = ReasonToStop(*query, short_of_memory);
        if (query->stop_reason_.ok()) return false;
        query->stopped_ = true;
      }
      // This is repeated each round, since a statement may not yet have begun its work.
      query->session_->Cancel();
      // An idle statement is ended here, or a client that does not read would keep its slot.
      std::unique_lock idle(query->mutex_, std::try_to_lock);
      if (!idle || !query->cursor_) return false;
      if (!query->rows_changed_) {
        endings.push_back({query, std::move(idle), !query->request_.is_abandoned});
      }
      return true;
    });
    // Ending one may take long, and no statement can begin without the lock.
    lock.unlock();
    for (Ending& ending : endings) {
      std::ignore = ending.query->End(ending.parked ? arrow::Status::OK() : Cancelled());
      ending.idle.unlock();
    }
    endings.clear();
    lock.lock();
  }
}

void Queries::Write(MetricsText& out) const {
  metrics_.Write(out);
  out.Begin("queries_running", "gauge", "Statements that hold an admission slot.");
  out.Add(R"(lane="lookup")", lookups_.inside());
  out.Add(R"(lane="sql")", others_.inside());
  out.Begin("queries_queued", "gauge", "Statements that wait for it.");
  out.Add(R"(lane="lookup")", lookups_.waiting());
  out.Add(R"(lane="sql")", others_.waiting());
}

}  // namespace hayfork
