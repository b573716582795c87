#include "duckdb/instance.h"

#include <algorithm>
#include <filesystem>
#include <random>
#include <system_error>
#include <thread>
#include <utility>

#include "core/base/names.h"
#include "duckdb/functions/ip_functions.h"
#include "duckdb/plan/plan_pass.h"
#include "duckdb/repairs/repairs.h"
#include "duckdb/scan_function.h"
#include "duckdb/syntax/parse.h"

namespace hayfork {
namespace {

uint64_t RandomWord() {
  std::random_device device;
  return (uint64_t{device()} << 32) | device();
}

}  // namespace

std::shared_ptr<DuckInstance> DuckInstance::Make() {
  // DuckDB's destructor uses a thread_local. When a static Database ends, its thread's are gone.
  const auto destroy = [](DuckInstance* instance) {
    try {
      std::thread([instance] { delete instance; }).join();
    } catch (const std::system_error&) {
      delete instance;
    }
  };
  return {new DuckInstance, destroy};
}

// By default, DuckDB fails every statement after an internal error, to protect its stored data.
// This one stores nothing.
DuckInstance::DuckInstance()
    : instance_(environment_, ":memory:", duck::StartupOptions().EnableDatabaseInvalidation(false)),
      last_handle_(RandomWord()) {
  std::error_code ignored;
  const std::filesystem::path spill =
      std::filesystem::temp_directory_path(ignored) / fmt::format("hayfork-{:016x}", RandomWord());
  const std::pair<const char*, std::string> settings[] = {
      {"autoinstall_known_extensions", "false"},
      {"autoload_known_extensions", "false"},
      {"temp_directory", spill.string()},
      // Both would otherwise follow the environment.
      {"TimeZone", "UTC"},
      {"Calendar", "gregorian"},
      // With these threads, a COPY that fails may deadlock while it abandons its file.
      {"async_threads", "0"},
      // As a CTE, a scalar subquery with grouping sets loses its check for a single row.
      {"delim_join_as_cte", "false"},
      // Keeps types such as UUID and HUGEINT apart from text and decimals.
      {"arrow_lossless_conversion", "true"},
      // The first copies a scan without telling the copy its filter, which then reads every row.
      // The second drops a join under a DISTINCT, even if a LIMIT between them counts its rows.
      // The third hands a cast to the CSV reader, so that a number as text keeps the file's
      // spelling.
      {"disabled_optimizers", "window_self_join,join_elimination,type_pushdown"},
  };
  duck::Connection connection = instance_.Connect();
  for (const auto& [name, value] : settings) {
    connection.GetConfig().SetOption(name, std::string_view(value), duck::SettingScope::GLOBAL);
  }
  RepairDuckDB(connection);
  RegisterScanFunction(connection, *this);
  RegisterPlanPass(connection);
  RegisterIpFunctions(connection);
}

DuckInstance::Lease DuckInstance::Borrow(std::shared_ptr<QueryHost> host) {
  DuckConnection* idle = nullptr;
  {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_if(connections_, [](auto& each) { return !each->host; });
    if (found != connections_.end()) {
      idle = found->get();
    } else {
      auto fresh =
          std::make_unique<DuckConnection>(DuckConnection{.connection = instance_.Connect()});
      RegisterReplacementScan(*fresh, *this);
      AttachPlanPass(*fresh);
      idle = connections_.emplace_back(std::move(fresh)).get();
    }
    idle->host = std::move(host);
  }
  return {idle, [self = shared_from_this()](DuckConnection* used) { self->Release(used); }};
}

DuckInstance::Lease DuckInstance::Connect(std::shared_ptr<QueryHost> host) {
  const std::string zone = host->time_zone();
  Lease lease = Borrow(std::move(host));
  if (lease->time_zone != zone) {
    lease->connection.GetConfig().SetOption("TimeZone", std::string_view(zone),
                                            duck::SettingScope::SESSION);
    lease->time_zone = zone;
  }
  return lease;
}

void DuckInstance::Release(DuckConnection* connection) {
  // The last reference to a table is let go outside the lock.
  std::shared_ptr<QueryHost> host;
  connection->scans.clear();
  const std::scoped_lock lock(mutex_);
  for (int64_t number : std::exchange(connection->handles, {})) handles_.erase(number);
  host = std::move(connection->host);
}

void DuckInstance::InterruptCancelled() {
  const std::scoped_lock lock(mutex_);
  for (const auto& each : connections_) {
    if (each->host && each->host->cancelled()) each->connection.Interrupt();
  }
}

int64_t DuckInstance::AddHandle(DuckConnection& connection, Source source) {
  const std::scoped_lock lock(mutex_);
  const auto number = static_cast<int64_t>(++last_handle_);
  handles_[number] = {&connection, std::move(source)};
  connection.handles.push_back(number);
  return number;
}

DuckInstance::ScanHandle DuckInstance::FindHandle(int64_t number) {
  const std::scoped_lock lock(mutex_);
  const auto found = handles_.find(number);
  if (found == handles_.end()) OrThrow(Invalid("hayfork_scan is internal; name the table instead"));
  return found->second;
}

}  // namespace hayfork
