#include "hayfork/stats.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace hayfork {
namespace {

std::string JsonString(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string ScanJson(const ScanStats& scan) {
  std::vector<std::string> indexes(scan.indexes.size());
  std::ranges::transform(scan.indexes, indexes.begin(), JsonString);
  return fmt::format(
      R"({{"table": {}, "indexes": [{}], "fragments": {}, "fragments_read": {}, "rows": {}, )"
      R"("rows_read": {}, "bytes_read": {}, "requests": {}}})",
      JsonString(scan.table), fmt::join(indexes, ", "), scan.fragments, scan.fragments_read,
      scan.rows, scan.rows_read, scan.bytes_read, scan.requests);
}

}  // namespace

std::string Stats::ToJson() const {
  std::vector<std::string> parts(scans.size());
  std::ranges::transform(scans, parts.begin(), ScanJson);
  return fmt::format(R"({{"elapsed_us": {:.1f}, "lane": "{}", "scans": [{}]}})", elapsed_us,
                     lane == Lane::kLookup ? "lookup" : "sql", fmt::join(parts, ", "));
}

}  // namespace hayfork
