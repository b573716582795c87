#include <algorithm>
#include <atomic>
#include <future>
#include <mutex>
#include <optional>
#include <random>

#include <arrow/api.h>

#include "benchmarks.h"
#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/base/prefetch.h"
#include "hayfork/hash_index.h"
#include "measure.h"
#include "peer_maps.h"

namespace hayfork::bench {
namespace {

constexpr int64_t kBatchRows = 1 << 20;  // as read from Parquet's default row groups
constexpr int64_t kKeysPerCall = 1024;
constexpr int64_t kProbesPerRound = 1 << 20;
constexpr int kLookupRounds = 11;
constexpr int kBuildRounds = 3;

// SplitMix64's finalizer is a bijection, so different rows have different keys.
int64_t KeyOfRow(uint64_t row) {
  row = (row ^ (row >> 30)) * 0xBF58476D1CE4E5B9;
  row = (row ^ (row >> 27)) * 0x94D049BB133111EB;
  return static_cast<int64_t>(row ^ (row >> 31));
}

arrow::Result<std::shared_ptr<arrow::RecordBatch>> KeyBatch(int64_t first_row, int64_t rows) {
  arrow::Int64Builder builder;
  ARROW_RETURN_NOT_OK(builder.Reserve(rows));
  for (int64_t i = 0; i < rows; ++i) builder.UnsafeAppend(KeyOfRow(first_row + i));
  ARROW_ASSIGN_OR_RAISE(auto keys, builder.Finish());
  return arrow::RecordBatch::Make(arrow::schema({{"key", arrow::int64()}}), rows, {keys});
}

// A round's keys, as a plain array and as Arrow arrays over the same memory.
class Probes {
 public:
  explicit Probes(uint64_t seed) : random_(seed), keys_(kProbesPerRound) {
    const arrow::Int64Array all(kProbesPerRound, arrow::Buffer::Wrap(keys_));
    for (int64_t i = 0; i < kProbesPerRound; i += kKeysPerCall) {
      calls_.push_back({all.Slice(i, kKeysPerCall)});
    }
  }

  void Draw(int64_t first_row, int64_t rows) {
    for (int64_t& key : keys_) key = KeyOfRow(first_row + random_() % rows);
  }

  const std::vector<int64_t>& keys() const { return keys_; }
  const std::vector<arrow::ArrayVector>& calls() const { return calls_; }

 private:
  std::mt19937_64 random_;
  std::vector<int64_t> keys_;
  std::vector<arrow::ArrayVector> calls_;
};

// Every lookup's checksum is the sum of the rows found, counted from 1.
uint64_t Ordinal(const RowLocation& location) {
  return location.batch * kBatchRows + location.row + 1;
}

// `index` gives the version to ask, before each call.
template <typename Source>
arrow::Result<uint64_t> FindInBatches(const Source& index, const Probes& probes) {
  uint64_t sum = 0;
  KeyMatches matches;
  for (const arrow::ArrayVector& keys : probes.calls()) {
    ARROW_RETURN_NOT_OK(index().FindBatch(keys, &matches));
    for (const RowLocation& row : matches.rows) sum += Ordinal(row);
  }
  return sum;
}

uint64_t FindOneByOne(const HashIndex& index, const Probes& probes) {
  uint64_t sum = 0;
  for (int64_t key : probes.keys()) {
    if (const auto row = index.Find(key); row.ok() && *row) sum += Ordinal(**row);
  }
  return sum;
}

struct Peer {
  Contender build;
  Contender find;
};

// Reports the map's size, and leaves it built for `find`.
template <typename Map>
Peer MakePeer(const std::string& name, const arrow::Table& table, const Probes& probes) {
  const auto fill = [&table](Map& map) {
    map.reserve(table.num_rows());
    uint32_t row = 0;
    for (const auto& chunk : table.column(0)->chunks()) {
      const auto* keys = chunk->data()->GetValues<int64_t>(1);
      for (int64_t key : std::span(keys, chunk->length())) map.try_emplace(key, row++);
    }
    return uint64_t{map.size()};
  };
  const auto map = std::make_shared<Map>();
  const auto scratch = std::make_shared<std::optional<Map>>();
  const int64_t bytes_before = peer_map_bytes;
  const auto rows = static_cast<double>(fill(*map));
  Report("hash_bytes", name, static_cast<double>(peer_map_bytes - bytes_before) / rows);

  const auto find = [map, &probes] {
    const Map& lookup = *map;
    uint64_t sum = 0;
    for (int64_t key : probes.keys()) {
      if (const auto found = lookup.find(key); found != lookup.end()) sum += found->second + 1;
    }
    return sum;
  };
  return {.build = {name, [=] { return fill(scratch->emplace()); }, [=] { scratch->reset(); }},
          .find = {name, find}};
}

arrow::Status RaceBuilds(const arrow::Table& table, const std::vector<Peer>& peers) {
  std::optional<HashIndex> index;
  const auto build = [&]() -> arrow::Result<uint64_t> {
    ARROW_ASSIGN_OR_RAISE(index, HashIndex::Build(table, {"key"}, {.unique = true}));
    return index->num_rows();
  };
  Race race{.measure = "hash_build", .rounds = kBuildRounds, .operations = table.num_rows()};
  race.contenders.push_back({"Hayfork", build, [&] { index.reset(); }});
  for (const Peer& peer : peers) race.contenders.push_back(peer.build);
  return Run(race);
}

arrow::Status RaceLookups(const HashIndex& index, const HashIndex& filtered,
                          const std::vector<Peer>& peers, Probes& probes) {
  const int64_t rows = index.num_rows();
  const auto in_batches = [&probes](const HashIndex& which) {
    return [&] { return FindInBatches([&]() -> const HashIndex& { return which; }, probes); };
  };
  const auto race = [&](const char* measure, int64_t first_row, decltype(Contender::run) ours) {
    Race lookups{measure, kLookupRounds, kProbesPerRound, [&] { probes.Draw(first_row, rows); }};
    lookups.contenders.push_back({"Hayfork", std::move(ours)});
    for (const Peer& peer : peers) lookups.contenders.push_back(peer.find);
    return Run(lookups);
  };
  ARROW_RETURN_NOT_OK(race("hash_batch", 0, in_batches(index)));
  ARROW_RETURN_NOT_OK(race("hash_single", 0, [&] { return FindOneByOne(index, probes); }));
  ARROW_RETURN_NOT_OK(race("hash_absent", rows, in_batches(index)));
  return race("hash_absent_bloom", rows, in_batches(filtered));
}

// What memory alone costs: for each key, a line of as many bytes as the index has, and a key.
arrow::Status RaceBareMisses(const HashIndex& index, Probes& probes) {
  constexpr size_t kAhead = 32;
  const int64_t rows = index.num_rows();
  const size_t words = index.memory_bytes() / sizeof(int64_t) + rows;
  const std::vector<int64_t, PeerAllocator<int64_t, true>> memory(words, 1);
  const auto place = [&](int64_t key, int half) {
    return &memory[(static_cast<uint64_t>(key) >> 32 * half & 0xFFFFFFFF) * words >> 32];
  };
  std::vector<double> ours(kLookupRounds);
  std::vector<double> bare(kLookupRounds);
  for (int round = 0; round < kLookupRounds; ++round) {
    probes.Draw(0, rows);
    ARROW_ASSIGN_OR_RAISE(
        ours[round], Time([&] {
          return FindInBatches([&]() -> const HashIndex& { return index; }, probes).status();
        }));
    ARROW_ASSIGN_OR_RAISE(bare[round], Time([&] {
                            const std::vector<int64_t>& keys = probes.keys();
                            int64_t sum = 0;
                            for (size_t i = 0; i < keys.size(); ++i) {
                              for (int half = 0; half < 2; ++half) {
                                PrefetchLine(place(keys[(i + kAhead) % kProbesPerRound], half));
                                sum += *place(keys[i], half);
                              }
                            }
                            return sum == 2 * kProbesPerRound ? arrow::Status::OK()
                                                              : Invalid("a read went astray");
                          }));
  }
  Report("hash_floor", "Hayfork", Median(ours) / kProbesPerRound);
  Report("hash_floor", "two prefetched misses", Median(bare) / kProbesPerRound);
  return arrow::Status::OK();
}

// The newest version of an index that one thread appends to.
class GrowingIndex {
 public:
  explicit GrowingIndex(HashIndex index) : index_(std::move(index)) {}

  HashIndex operator()() const {
    const std::scoped_lock lock(mutex_);
    return index_;
  }

  arrow::Status AppendUntil(const std::atomic<bool>& stop) {
    while (!stop) {
      const HashIndex current = (*this)();
      ARROW_ASSIGN_OR_RAISE(auto batch, KeyBatch(current.num_rows(), kKeysPerCall));
      ARROW_ASSIGN_OR_RAISE(HashIndex next, current.Append(batch, 1));
      const std::scoped_lock lock(mutex_);
      index_ = std::move(next);
    }
    return arrow::Status::OK();
  }

 private:
  mutable std::mutex mutex_;
  HashIndex index_;
};

// The same two lists of keys are looked up by one thread, and by two.
arrow::Status RaceReaders(const HashIndex& index) {
  const int64_t rows = index.num_rows();
  GrowingIndex growing(index);
  std::array probes = {Probes(2), Probes(3)};
  const auto read = [&](int threads) -> arrow::Result<uint64_t> {
    std::array<uint64_t, 2> sums{};
    ARROW_RETURN_NOT_OK(ParallelFor(
        2, threads, [&](int64_t i) { return FindInBatches(growing, probes[i]).Value(&sums[i]); }));
    return sums[0] + sums[1];
  };
  const auto read_beside_writer = [&]() -> arrow::Result<uint64_t> {
    std::atomic<bool> stop = false;
    auto writer = std::async(std::launch::async, [&] { return growing.AppendUntil(stop); });
    arrow::Result<uint64_t> sum = read(2);
    stop = true;
    ARROW_RETURN_NOT_OK(writer.get());
    return sum;
  };
  Race race{"hash_readers", kLookupRounds, 2 * kProbesPerRound, [&] {
              for (Probes& list : probes) list.Draw(0, rows);
            }};
  race.contenders = {{"Hayfork", [&] { return read(2); }}, {"one thread", [&] { return read(1); }}};
  ARROW_RETURN_NOT_OK(Run(race));
  race.measure = "hash_readers_writer";
  race.contenders[0].run = read_beside_writer;
  return Run(race);
}

}  // namespace

arrow::Status RunHash(int64_t rows) {
  arrow::RecordBatchVector batches;
  for (int64_t first = 0; first < rows; first += kBatchRows) {
    ARROW_ASSIGN_OR_RAISE(batches.emplace_back(),
                          KeyBatch(first, std::min(kBatchRows, rows - first)));
  }
  ARROW_ASSIGN_OR_RAISE(auto table, arrow::Table::FromRecordBatches(batches));
  ARROW_ASSIGN_OR_RAISE(HashIndex index, HashIndex::Build(*table, {"key"}, {.unique = true}));
  ARROW_ASSIGN_OR_RAISE(HashIndex filtered,
                        HashIndex::Build(*table, {"key"}, {.unique = true, .bloom_filter = true}));
  Report("hash_bytes", "Hayfork",
         static_cast<double>(index.memory_bytes()) / static_cast<double>(rows));

  Probes probes(1);
  const std::vector<Peer> peers = {
      MakePeer<BoostMap<false>>("Boost", *table, probes),
      MakePeer<BoostMap<true>>("Boost on huge pages", *table, probes),
      MakePeer<AbseilMap<false>>("Abseil", *table, probes),
      MakePeer<AbseilMap<true>>("Abseil on huge pages", *table, probes),
  };
  ARROW_RETURN_NOT_OK(RaceLookups(index, filtered, peers, probes));
  ARROW_RETURN_NOT_OK(RaceBareMisses(index, probes));
  ARROW_RETURN_NOT_OK(RaceBuilds(*table, peers));
  return RaceReaders(index);
}

}  // namespace hayfork::bench
