#include <charconv>
#include <optional>
#include <string>
#include <vector>

#include "benchmarks.h"
#include "core/base/error.h"
#include "engine/sample_data.h"

namespace hayfork::bench {
namespace {

constexpr std::string_view kUsage =
    R"(Prints measurements as JSON lines. `make bench` runs them all.

  hayfork_bench new-orders FILE ROWS   write the orders
  hayfork_bench new-events FOLDER ROWS write the events
  hayfork_bench hash ROWS              the hash index beside Boost and Abseil
  hayfork_bench orders FILE            SQL lookups beside SQLite
  hayfork_bench inserts FOLDER         synced inserts beside SQLite; the folder is removed
  hayfork_bench rows FOLDER ROWS       a row table beside bare RocksDB; the folder is removed
  hayfork_bench load POD               the time and memory that loading orders takes
  hayfork_bench open FOLDER ID         the time, requests and memory of a first lookup
)";

arrow::Result<int64_t> ParseRows(const std::string& text) {
  int64_t rows = 0;
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, rows);
  if (error == std::errc() && end == last && rows > 0) return rows;
  return Invalid("\"{}\" is not a positive whole number", text);
}

// Empty when the call is wrong.
std::optional<arrow::Status> Dispatch(const std::vector<std::string>& args) {
  if (args.size() == 3) {
    const arrow::Result<int64_t> number = ParseRows(args[2]);
    if (!number.ok()) return number.status();
    if (args[0] == "new-orders") return WriteOrders(args[1], *number);
    if (args[0] == "new-events") return WriteEvents(args[1], *number);
    if (args[0] == "rows") return RunRows(args[1], *number);
    if (args[0] == "open") return RunOpen(args[1], *number);
  }
  if (args.size() != 2) return std::nullopt;
  if (args[0] == "orders") return RunOrders(args[1]);
  if (args[0] == "inserts") return RunInserts(args[1]);
  if (args[0] == "load") return RunLoad(args[1]);
  if (args[0] != "hash") return std::nullopt;
  const arrow::Result<int64_t> rows = ParseRows(args[1]);
  return rows.ok() ? RunHash(*rows) : rows.status();
}

}  // namespace
}  // namespace hayfork::bench

int main(int argc, char** argv) {
  const auto status = hayfork::bench::Dispatch({argv + 1, argv + argc});
  if (!status) {
    fmt::print(stderr, "{}", hayfork::bench::kUsage);
    return 2;
  }
  if (!status->ok()) fmt::print(stderr, "hayfork_bench: {}\n", status->message());
  return status->ok() ? 0 : 1;
}
