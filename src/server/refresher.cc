#include "server/refresher.h"

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "server/memory.h"
#include "server/outcome.h"
#include "sql/engine.h"
#include "sql/lexer.h"

namespace hayfork {
namespace {

constexpr std::chrono::milliseconds kFirstRetry(500);
constexpr std::chrono::milliseconds kLongestRetry = std::chrono::minutes(5);

std::shared_ptr<const Table> TableOf(const Engine& engine, const Dataset& dataset) {
  const auto catalog = engine.catalog.Pin();
  const CatalogEntry* entry = catalog->Find(dataset.name());
  return entry != nullptr ? entry->shared_table() : nullptr;
}

/// Whoever holds a replaced table last has to free it, and that should not be a lookup.
void FreeAfterReaders(std::shared_ptr<const Table> table) {
  constexpr int kMostWaits = 100;
  for (int i = 0; i < kMostWaits && table.use_count() > 1; ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  table.reset();
  ReleaseFreeMemory();
}

}  // namespace

std::string_view DatasetStatus::name() const {
  if (!error.empty()) return "Error";
  if (!loaded) return "Initializing";
  return refreshing ? "Refreshing" : "Ready";
}

Refresher::Refresher(Engine& engine, Pod& pod, Log& log) : engine_(engine), pod_(pod), log_(log) {
  for (const auto& dataset : pod.datasets()) {
    followers_.push_back({.dataset = dataset.get(), .status = {.dataset = dataset.get()}});
  }
}

Refresher::~Refresher() {
  for (std::jthread& thread : threads_) thread.request_stop();
  for (Follower& follower : followers_) follower.dataset->Cancel();
}

void Refresher::Start() {
  if (followers_.empty()) CreateViews();
  for (Follower& follower : followers_) {
    threads_.emplace_back(std::bind_front(&Refresher::Follow, this), std::ref(follower));
  }
}

void Refresher::Request(const Dataset& dataset, RefreshRequest request) {
  const std::scoped_lock lock(mutex_);
  Follower& follower = *std::ranges::find(followers_, &dataset, &Follower::dataset);
  follower.requested = std::move(request);
  follower.status.refreshing = true;
  changed_.notify_all();
}

void Refresher::Follow(const std::stop_token& stop, Follower& follower) {
  const RefreshSpec& spec = follower.dataset->spec().refresh;
  const auto after = [](std::optional<RefreshSpec::Duration> time) {
    return Clock::now() + time.value_or(std::chrono::years(100));
  };
  const auto retention_interval =
      spec.has_retention() ? std::optional(spec.retention_check_interval) : std::nullopt;
  Clock::time_point next_refresh = Clock::now();
  Clock::time_point next_check = next_refresh;  // by the pod's own interval
  Clock::time_point next_retention = after(retention_interval);
  std::chrono::milliseconds retry = kFirstRetry;
  RefreshRequest request;  // kept after a failure, to be tried again
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait_until(lock, stop, std::min(next_refresh, next_retention),
                        [&] { return follower.requested.has_value(); });
    if (stop.stop_requested()) return;
    const bool due = follower.requested || Clock::now() >= next_refresh;
    if (follower.requested) {
      request = *std::exchange(follower.requested, std::nullopt);
    } else if (request.mode == RefreshMode::kAppend && Clock::now() >= next_check) {
      // An append that keeps failing must not hold off the pod's full refreshes.
      request.mode.reset();
    }
    follower.status.refreshing = due;
    lock.unlock();

    if (due && Refresh(follower, request)) {
      request = {};
      retry = kFirstRetry;
      next_refresh = next_check = after(spec.check_interval);
    } else if (due) {
      next_refresh = after(retry);
      retry = std::min(2 * retry, kLongestRetry);
      if (!request.guest.sql.empty()) {
        // A client's query is tried once, and nothing is done in its stead.
        request = {};
        next_refresh = std::max(next_refresh, next_check);
      }
    }
    if (Clock::now() >= next_retention) {
      DropExpired(follower);
      next_retention = after(retention_interval);
    }
  }
}

bool Refresher::Refresh(Follower& follower, const RefreshRequest& request) {
  Dataset& dataset = *follower.dataset;
  const std::string name = dataset.spec().name.ToString();
  std::shared_ptr<const Table> before = TableOf(engine_, dataset);
  const Stopwatch started;
  const arrow::Result<bool> changed = dataset.Refresh(request);
  const double seconds = started.elapsed_us() / 1e6;
  if (changed.status().IsCancelled()) return false;

  std::unique_lock lock(mutex_);
  DatasetStatus& status = follower.status;
  const bool first = changed.ok() && !status.loaded;
  status.refreshing = follower.requested.has_value();
  status.error = pod_.Redact(changed.status().message());
  ++(!changed.ok() ? status.refreshes_failed
     : *changed    ? status.refreshes_done
                   : status.refreshes_skipped);
  if (changed.ok()) {
    status.loaded = true;
    status.last_success_seconds =
        std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
    if (*changed) status.last_refresh_seconds = seconds;
  }
  lock.unlock();

  if (!changed.ok()) {
    log_.Error("refresh_failed", {{"dataset", name}, {"error", log_.Describe(changed.status())}});
    return false;
  }
  if (!*changed) return true;
  log_.Info(first ? "dataset_loaded" : "dataset_refreshed",
            {{"dataset", name}, {"seconds", seconds}});
  CreateViews();
  if (before == TableOf(engine_, dataset)) before.reset();
  FreeAfterReaders(std::move(before));
  return true;
}

void Refresher::DropExpired(Follower& follower) {
  const std::string name = follower.dataset->spec().name.ToString();
  const arrow::Result<int64_t> rows = follower.dataset->DropExpired();
  if (rows.status().IsCancelled()) return;
  if (!rows.ok()) {
    log_.Error("retention_failed", {{"dataset", name}, {"error", log_.Describe(rows.status())}});
  } else if (*rows > 0) {
    log_.Info("rows_expired", {{"dataset", name}, {"rows", *rows}});
    const std::scoped_lock lock(mutex_);
    follower.status.rows_expired += *rows;
  }
}

void Refresher::CreateViews() {
  // Asked first: a view may fail only because its dataset arrives while it is being made.
  const bool all_loaded = std::ranges::all_of(Statuses(), &DatasetStatus::loaded);
  const arrow::Status status = pod_.CreateViews();
  const std::scoped_lock lock(mutex_);
  if (has_views_ || !all_loaded) return;
  has_views_ = status.ok();
  if (status.ok()) {
    log_.Info("ready");
  } else {
    log_.Error("view_failed", {{"error", log_.Describe(status)}});
  }
}

std::vector<DatasetStatus> Refresher::Statuses() const {
  const std::scoped_lock lock(mutex_);
  std::vector<DatasetStatus> statuses;
  statuses.reserve(followers_.size());
  for (const Follower& follower : followers_) statuses.push_back(follower.status);
  return statuses;
}

bool Refresher::is_ready() const {
  const std::scoped_lock lock(mutex_);
  return has_views_;
}

arrow::Status Refresher::CheckLoaded(std::string_view sql) const {
  for (const DatasetStatus& status : Statuses()) {
    if (status.loaded) continue;
    const PodName& name = status.dataset->spec().name;
    const auto names = [&](const Token& token) {
      return token.is_name() && SameName(token.Unquoted(), name.table);
    };
    if (std::ranges::none_of(Tokenize(sql), names)) continue;
    return Refusal(
        Outcome::kUnavailable,
        fmt::format("dataset \"{}\" {}", name.ToString(),
                    status.error.empty() ? "is still loading" : "failed to load: " + status.error));
  }
  return arrow::Status::OK();
}

void Refresher::Write(MetricsText& out) const {
  const std::vector<DatasetStatus> statuses = Statuses();
  const auto label = [](const DatasetStatus& status) {
    return MetricsText::Label("dataset", status.dataset->spec().name.ToString());
  };
  const auto add_each = [&](const auto& value) {
    for (const DatasetStatus& status : statuses) out.Add(label(status), std::invoke(value, status));
  };
  out.Begin("refreshes_total", "counter", "Loads and refreshes, by how they ended.");
  for (const DatasetStatus& status : statuses) {
    out.Add(label(status) + R"(,outcome="ok")", status.refreshes_done);
    out.Add(label(status) + R"(,outcome="unchanged")", status.refreshes_skipped);
    out.Add(label(status) + R"(,outcome="failed")", status.refreshes_failed);
  }
  out.Begin("refresh_duration_seconds", "gauge", "Of the last refresh that had work to do.");
  add_each(&DatasetStatus::last_refresh_seconds);
  out.Begin("refresh_success_timestamp_seconds", "gauge",
            "When a dataset last matched its source.");
  add_each(&DatasetStatus::last_success_seconds);
  out.Begin("dataset_failing", "gauge", "1 if the last refresh failed.");
  add_each([](const DatasetStatus& status) { return status.error.empty() ? 0 : 1; });
  out.Begin("rows_expired_total", "counter", "Rows that retention dropped.");
  add_each(&DatasetStatus::rows_expired);
}

}  // namespace hayfork
