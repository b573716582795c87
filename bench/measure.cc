#include "measure.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>

#include "core/base/error.h"

namespace hayfork::bench {
namespace {

/// A virtual machine's host may take back the pages of whichever contender has been idle, and a
/// first touch then costs many lookups. So each race starts by reading all of the process's memory.
void TouchMemory() {
  std::ifstream maps("/proc/self/smaps");
  std::ifstream memory("/proc/self/mem");
  std::vector<char> piece(1 << 20);
  int64_t begin = 0;
  int64_t end = 0;
  for (std::string line; std::getline(maps, line);) {
    if (line.find(" rw-p ") != std::string::npos) {
      size_t dash = 0;
      begin = std::stoll(line, &dash, 16);
      end = std::stoll(line.substr(dash + 1), nullptr, 16);
    } else if (line.starts_with("Rss:")) {
      if (std::stoll(line.substr(4)) < 1024) begin = end;
      for (; begin < end; begin += std::ssize(piece)) {
        memory.clear();
        memory.seekg(begin).read(piece.data(), std::min(std::ssize(piece), end - begin));
      }
    }
  }
}

}  // namespace

void Report(std::string_view measure, std::string_view who, double value, std::string_view answer) {
  fmt::print("{{\"measure\": {:?}, \"who\": {:?}, \"value\": {}, \"answer\": {:?}}}\n", measure,
             who, value, answer);
  std::fflush(stdout);
}

arrow::Result<double> Time(const std::function<arrow::Status()>& work) {
  const auto start = std::chrono::steady_clock::now();
  ARROW_RETURN_NOT_OK(work());
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

// Not getrusage, whose peak starts at that of the process that forked this one.
arrow::Result<double> PeakResidentBytes() {
  std::ifstream status("/proc/self/status");
  double kib = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:" && status >> kib) return kib * 1024;
  }
  return Invalid("/proc/self/status gives no peak memory");
}

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

arrow::Status Run(const Race& race) {
  const size_t count = race.contenders.size();
  std::vector<std::vector<double>> times(count);
  TouchMemory();
  for (int round = 0; round < race.rounds; ++round) {
    race.prepare();
    std::vector<uint64_t> checksums(count);
    for (size_t turn = 0; turn < count; ++turn) {
      const size_t i = (round + turn) % count;
      const Contender& contender = race.contenders[i];
      const auto work = [&] { return contender.run().Value(&checksums[i]); };
      ARROW_ASSIGN_OR_RAISE(double ns, At(race.measure + ", " + contender.name, Time(work)));
      times[i].push_back(ns / static_cast<double>(race.operations));
      contender.clean_up();
    }
    for (size_t i = 1; i < count; ++i) {
      if (checksums[i] == checksums[0]) continue;
      return Invalid("{}: {} and {} gave different answers in round {}", race.measure,
                     race.contenders[0].name, race.contenders[i].name, round + 1);
    }
  }
  for (size_t i = 0; i < count; ++i) {
    Report(race.measure, race.contenders[i].name, Median(times[i]));
  }
  return arrow::Status::OK();
}

}  // namespace hayfork::bench
