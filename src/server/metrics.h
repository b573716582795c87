// Collects the server's metrics and writes them in Prometheus's text format. docs/server.md lists
// them.

#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "hayfork/stats.h"
#include "server/outcome.h"

namespace hayfork {

enum class Protocol : uint8_t { kHttp, kFlight };
inline constexpr std::array<std::string_view, 2> kProtocolNames = {"http", "flight"};

/// Builds one answer to /metrics.
class MetricsText {
 public:
  /// Starts a metric. The samples that follow belong to it.
  void Begin(std::string_view name, std::string_view type, std::string_view help);
  /// Adds a sample. `labels` holds results of Label, joined by commas. `suffix` follows the name.
  void Add(std::string_view labels, double value, std::string_view suffix = "");
  void AddGauge(std::string_view name, std::string_view help, int64_t value);

  static std::string Label(std::string_view name, std::string_view value);

  std::string text;

 private:
  std::string_view name_;
};

/// Counts what requests did. Any thread may use it.
class Metrics {
 public:
  void CountFailure(Protocol protocol, Outcome outcome);
  /// Counts a statement that ran to its end, with its time and its reads.
  void CountSuccess(Protocol protocol, const Stats& stats, double elapsed_us);

  void Write(MetricsText& out) const;

 private:
  static constexpr std::array kBoundsUs = {5.0,   10.0,  25.0, 50.0,  100.0, 250.0, 500.0,
                                           1e3,   2.5e3, 5e3,  1e4,   2.5e4, 5e4,   1e5,
                                           2.5e5, 5e5,   1e6,  2.5e6, 1e7,   6e7};

  struct Latencies {
    std::array<int64_t, kBoundsUs.size() + 1> counts{};
    double sum_us = 0;
  };
  /// Counts of rows read and skipped, fragments read and skipped, and bytes read, in that order.
  using Reads = std::array<int64_t, 5>;
  using ReadsByIndex = std::map<std::string, Reads, std::less<>>;

  /// Each thread always uses the same shard, so that lookups do not contend for a lock.
  struct alignas(64) Shard {
    mutable std::mutex mutex;
    std::array<std::array<int64_t, kOutcomeNames.size()>, kProtocolNames.size()> queries{};
    std::array<Latencies, 2> lanes;
    std::map<std::string, ReadsByIndex, std::less<>> tables;
  };

  Shard& OwnShard();
  void Sum(Shard& total) const;

  std::array<Shard, 16> shards_;
};

}  // namespace hayfork
