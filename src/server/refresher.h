#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include <arrow/status.h>

#include "engine/datasets/pod.h"
#include "server/log.h"
#include "server/metrics.h"

namespace hayfork {

/// Describes the state of a dataset at one moment.
struct DatasetStatus {
  const Dataset* dataset = nullptr;
  /// Whether the dataset has rows to serve, even if they are from an earlier refresh.
  bool loaded = false;
  bool refreshing = false;
  /// Why the last refresh failed, without secrets; empty if it did not.
  std::string error;
  int64_t refreshes_done = 0;
  int64_t refreshes_skipped = 0;
  int64_t refreshes_failed = 0;
  int64_t rows_expired = 0;
  double last_refresh_seconds = 0;
  /// When the last refresh succeeded, in seconds since 1970.
  double last_success_seconds = 0;

  /// Returns "Initializing", "Ready", "Refreshing" or "Error".
  std::string_view name() const;
};

/// Loads a pod's datasets and keeps them fresh, each on its own thread, so that a slow or broken
/// source holds up no other. Any thread may call it.
class Refresher {
 public:
  /// The arguments must outlive it.
  Refresher(Engine& engine, Pod& pod, Log& log);
  /// Cancels what is running, and waits for it.
  ~Refresher();

  void Start();

  /// Asks for a refresh, which starts after the running one. It replaces a request that is waiting.
  void Request(const Dataset& dataset, RefreshRequest request);

  /// Returns the status of each dataset, in the pod's order.
  std::vector<DatasetStatus> Statuses() const;
  /// Whether every dataset has been loaded once, and every view made.
  bool is_ready() const;
  /// Fails if `sql` names a dataset that has no rows to serve yet.
  arrow::Status CheckLoaded(std::string_view sql) const;

  void Write(MetricsText& out) const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Follower {
    Dataset* dataset;
    DatasetStatus status;
    std::optional<RefreshRequest> requested;
  };

  void Follow(const std::stop_token& stop, Follower& follower);
  /// Returns false if the refresh failed.
  bool Refresh(Follower& follower, const RefreshRequest& request);
  void DropExpired(Follower& follower);
  void CreateViews();

  Engine& engine_;
  Pod& pod_;
  Log& log_;
  mutable std::mutex mutex_;  // guards the rest, and each follower's status and request
  std::condition_variable_any changed_;
  bool has_views_ = false;
  std::vector<Follower> followers_;
  /// One for each follower. They are declared last, so that they end first.
  std::vector<std::jthread> threads_;
};

}  // namespace hayfork
