#include "duckdb/guest_lock.h"

#include <fmt/ranges.h>

#include "core/base/names.h"

namespace hayfork {
namespace {

constexpr const char* kClosedFunctions = R"(
  SELECT DISTINCT lower(function_name) FROM duckdb_functions()
  WHERE function_type NOT IN ('table', 'table_macro')
    AND (has_side_effects OR stability = 'VOLATILE'
         OR regexp_matches(macro_definition, 'duckdb_|pragma_|current_setting|sleep')
         OR function_name IN ('current_setting', 'getenv', 'getvariable', 'json_serialize_plan'))
    AND function_name NOT IN ('error', 'gen_random_uuid', 'generate_series', 'random', 'range',
                              'repeat', 'unnest', 'uuid', 'uuidv4', 'uuidv7'))";

// The parser turns information_schema towards Hayfork's own.
constexpr const char* kClosedViews =
    "SELECT lower(view_name) FROM duckdb_views() WHERE schema_name <> 'information_schema'";

std::set<std::string> FirstColumn(duck::Connection& connection, const std::string& query) {
  std::set<std::string> names;
  duck::QueryResult result = connection.Execute(query);
  while (duck::DataChunk chunk = result.FetchChunk()) {
    for (duck::idx_t row = 0; row < chunk.GetRowCount(); ++row) {
      names.insert(chunk.GetVector(0).GetValue(row).ToText());
    }
  }
  return names;
}

std::string PathList(const std::set<std::string>& paths) {
  std::vector<std::string> quoted;
  quoted.reserve(paths.size());
  for (const std::string& path : paths) quoted.push_back(Quote(path, '\''));
  return fmt::format("[{}]", fmt::join(quoted, ", "));
}

}  // namespace

void LockForGuests(duck::Connection& connection, const GuestLimits& limits) {
  const std::string settings[] = {
      fmt::format("memory_limit = '{}B'", limits.memory_bytes),
      fmt::format("max_temp_directory_size = '{}B'", limits.spill_bytes),
      fmt::format("allowed_paths = {}", PathList(limits.files)),
      fmt::format("allowed_directories = {}", PathList(limits.folders)),
      // These two would otherwise hold parts of the environment.
      "http_proxy = ''",
      "secret_directory = 'none'",
      "enable_external_access = false",
      "lock_configuration = true",
  };
  for (const std::string& setting : settings) connection.Execute("SET GLOBAL " + setting).Drain();
}

ClosedNames FindClosedNames(duck::Connection& connection) {
  return {FirstColumn(connection, kClosedFunctions), FirstColumn(connection, kClosedViews)};
}

}  // namespace hayfork
