#include "server/metrics.h"

#include <algorithm>
#include <atomic>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace hayfork {
namespace {

/// Clients can make tables and indexes without end; past this many names, they share one.
constexpr size_t kMostSeries = 256;

template <typename Map>
typename Map::mapped_type& SeriesOf(Map& series, std::string_view name) {
  const auto found = series.find(name);
  if (found != series.end()) return found->second;
  return series[series.size() < kMostSeries ? std::string(name) : "(others)"];
}

template <typename Counts>
void AddTo(Counts& total, const Counts& part) {
  std::ranges::transform(total, part, total.begin(), std::plus());
}

}  // namespace

void MetricsText::Begin(std::string_view name, std::string_view type, std::string_view help) {
  name_ = name;
  text += fmt::format("# HELP hayfork_{0} {1}\n# TYPE hayfork_{0} {2}\n", name, help, type);
}

void MetricsText::Add(std::string_view labels, double value, std::string_view suffix) {
  text += fmt::format("hayfork_{}{}{} {}\n", name_, suffix,
                      labels.empty() ? "" : fmt::format("{{{}}}", labels), value);
}

void MetricsText::AddGauge(std::string_view name, std::string_view help, int64_t value) {
  Begin(name, "gauge", help);
  Add("", static_cast<double>(value));
}

std::string MetricsText::Label(std::string_view name, std::string_view value) {
  std::string label = fmt::format("{}=\"", name);
  for (const char c : value) {
    if (c == '"' || c == '\\' || c == '\n') label += '\\';
    label += c == '\n' ? 'n' : c;
  }
  return label + '"';
}

Metrics::Shard& Metrics::OwnShard() {
  static std::atomic<size_t> threads = 0;
  thread_local const size_t number = threads++;
  return shards_[number % shards_.size()];
}

void Metrics::CountFailure(Protocol protocol, Outcome outcome) {
  Shard& shard = OwnShard();
  const std::scoped_lock lock(shard.mutex);
  ++shard.queries[static_cast<size_t>(protocol)][static_cast<size_t>(outcome)];
}

void Metrics::CountSuccess(Protocol protocol, const Stats& stats, double elapsed_us) {
  Shard& shard = OwnShard();
  const std::scoped_lock lock(shard.mutex);
  ++shard.queries[static_cast<size_t>(protocol)][static_cast<size_t>(Outcome::kOk)];
  Latencies& lane = shard.lanes[stats.lane == Lane::kLookup ? 0 : 1];
  ++lane.counts[std::ranges::lower_bound(kBoundsUs, elapsed_us) - kBoundsUs.begin()];
  lane.sum_us += elapsed_us;
  for (const ScanStats& scan : stats.scans) {
    ReadsByIndex& table = SeriesOf(shard.tables, scan.table);
    Reads& reads = scan.indexes.size() == 1
                       ? SeriesOf(table, scan.indexes[0])
                       : SeriesOf(table, fmt::to_string(fmt::join(scan.indexes, ",")));
    AddTo(reads,
          {scan.rows_read, std::max<int64_t>(scan.rows - scan.rows_read, 0), scan.fragments_read,
           std::max<int64_t>(scan.fragments - scan.fragments_read, 0), scan.bytes_read});
  }
}

void Metrics::Sum(Shard& total) const {
  for (const Shard& shard : shards_) {
    const std::scoped_lock lock(shard.mutex);
    for (size_t i = 0; i < total.queries.size(); ++i) AddTo(total.queries[i], shard.queries[i]);
    for (size_t i = 0; i < total.lanes.size(); ++i) {
      AddTo(total.lanes[i].counts, shard.lanes[i].counts);
      total.lanes[i].sum_us += shard.lanes[i].sum_us;
    }
    for (const auto& [table, indexes] : shard.tables) {
      for (const auto& [index, reads] : indexes) AddTo(total.tables[table][index], reads);
    }
  }
}

void Metrics::Write(MetricsText& out) const {
  Shard total;
  Sum(total);
  out.Begin("queries_total", "counter", "Statements, by how they ended.");
  for (size_t protocol = 0; protocol < kProtocolNames.size(); ++protocol) {
    for (size_t outcome = 0; outcome < kOutcomeNames.size(); ++outcome) {
      out.Add(fmt::format(R"(protocol="{}",outcome="{}")", kProtocolNames[protocol],
                          kOutcomeNames[outcome]),
              total.queries[protocol][outcome]);
    }
  }

  out.Begin("query_duration_seconds", "histogram", "From a statement's arrival to its last row.");
  for (size_t lane = 0; lane < total.lanes.size(); ++lane) {
    const std::string label = MetricsText::Label("lane", lane == 0 ? "lookup" : "sql");
    int64_t count = 0;
    for (size_t i = 0; i <= kBoundsUs.size(); ++i) {
      count += total.lanes[lane].counts[i];
      const std::string bound = i < kBoundsUs.size() ? fmt::to_string(kBoundsUs[i] / 1e6) : "+Inf";
      out.Add(label + "," + MetricsText::Label("le", bound), count, "_bucket");
    }
    out.Add(label, total.lanes[lane].sum_us / 1e6, "_sum");
    out.Add(label, count, "_count");
  }

  constexpr std::pair<std::string_view, std::string_view> kReads[] = {
      {"rows_read_total", "Rows that statements read, by the indexes that they used."},
      {"rows_skipped_total", "Rows that they did not have to read."},
      {"fragments_read_total", "Fragments that they read."},
      {"fragments_skipped_total", "Fragments that they did not have to read."},
      {"storage_read_bytes_total", "Bytes that they read from storage."}};
  for (size_t i = 0; i < std::size(kReads); ++i) {
    out.Begin(kReads[i].first, "counter", kReads[i].second);
    for (const auto& [table, indexes] : total.tables) {
      for (const auto& [index, reads] : indexes) {
        out.Add(MetricsText::Label("table", table) + "," + MetricsText::Label("index", index),
                reads[i]);
      }
    }
  }
}

}  // namespace hayfork
