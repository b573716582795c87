#include "sql/run/set.h"

#include <vector>

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/base/units.h"

namespace hayfork {
namespace {

arrow::Status SetFlag(const ast::Set& set, bool initial, bool* flag) {
  const std::string value = AsciiLower(set.value.value_or(initial ? "true" : "false"));
  const bool on = value == "true" || value == "on" || value == "1";
  if (!on && value != "false" && value != "off" && value != "0") {
    return Invalid("{} must be true or false, not {}", set.name, value);
  }
  *flag = on;
  return arrow::Status::OK();
}

arrow::Status SetCount(const ast::Set& set, int64_t initial, int64_t min, int64_t max,
                       int64_t* count) {
  const std::string text = set.value.value_or(std::to_string(initial));
  const std::optional<int64_t> value = ParseWholeNumber(text);
  if (!value || *value < min || *value > max) {
    return Invalid("{} must be a whole number from {} to {}, not {}", set.name, min, max, text);
  }
  *count = *value;
  return arrow::Status::OK();
}

arrow::Result<int64_t> BytesOf(const ast::Set& set, int64_t initial, int64_t min) {
  if (!set.value) return initial;
  const std::optional<int64_t> bytes = ParseBytes(*set.value);
  if (!bytes) return Invalid("{} must be a size, such as '256MiB', not {}", set.name, *set.value);
  if (*bytes < min) return Invalid("{} must be at least {}MiB", set.name, min >> 20);
  return *bytes;
}

}  // namespace

arrow::Status RunSet(const ast::Set& set, Engine& engine, Settings* settings) {
  Duck& duck = engine.duck;
  const Settings initial;
  const std::string name = AsciiLower(set.name);
  ScanSettings& scan = settings->scan;
  if (name == "use_indexes") return SetFlag(set, initial.scan.use_indexes, &scan.use_indexes);
  if (name == "force_indexes") return SetFlag(set, initial.scan.force_indexes, &scan.force_indexes);
  if (name == "lookup_lane") return SetFlag(set, initial.lookup_lane, &settings->lookup_lane);
  if (name == "synchronous") return SetFlag(set, initial.synchronous, &settings->synchronous);
  if (name == "hash_index_min_rows") {
    return SetCount(set, initial.scan.hash_index_min_rows, 0, INT64_MAX, &scan.hash_index_min_rows);
  }
  if (name == "fragment_rows") {
    int64_t rows = 0;
    ARROW_RETURN_NOT_OK(SetCount(set, 1, 1, kMaxFragmentRows, &rows));
    settings->fragment_rows = set.value ? std::optional(rows) : initial.fragment_rows;
    return arrow::Status::OK();
  }
  if (name == "dialect") {
    const std::optional<Dialect> dialect = set.value ? FindDialect(*set.value) : initial.dialect;
    if (!dialect) return Invalid("dialect must be duckdb or yql, not {}", *set.value);
    settings->dialect = *dialect;
    return arrow::Status::OK();
  }
  if (name == "index_dir") {
    settings->index_dir = set.value.value_or(initial.index_dir);
    return arrow::Status::OK();
  }
  if (name == "index_memory")
    return BytesOf(set, initial.index_memory, 64 << 20).Value(&settings->index_memory);
  if (name == "trust_listing_seconds") {
    return SetCount(set, initial.trust_listing_seconds, 0, INT32_MAX,
                    &settings->trust_listing_seconds);
  }
  if (name == "skip_unreadable_files") {
    return SetFlag(set, initial.skip_unreadable_files, &settings->skip_unreadable_files);
  }
  if (name == "max_scan_bytes") {
    return BytesOf(set, initial.scan.max_scan_bytes, 0).Value(&scan.max_scan_bytes);
  }
  if (name == "cache_size") {
    ARROW_ASSIGN_OR_RAISE(const int64_t bytes, BytesOf(set, kDefaultCacheBytes, 0));
    engine.files->cache().SetBudget(bytes);
    return arrow::Status::OK();
  }
  if (name == "timezone") {
    return duck.FindTimeZone(set.value.value_or(initial.time_zone)).Value(&settings->time_zone);
  }
  if (name == "threads" || name == "memory_limit" || name == "temp_directory") {
    return duck.Configure(set.value
                              ? fmt::format("SET GLOBAL {} = {}", name, Quote(*set.value, '\''))
                              : "RESET GLOBAL " + name);
  }
  const std::vector<std::string> known = {"use_indexes",
                                          "force_indexes",
                                          "lookup_lane",
                                          "hash_index_min_rows",
                                          "fragment_rows",
                                          "cache_size",
                                          "index_dir",
                                          "index_memory",
                                          "trust_listing_seconds",
                                          "TimeZone",
                                          "threads",
                                          "memory_limit",
                                          "temp_directory",
                                          "synchronous",
                                          "max_scan_bytes",
                                          "skip_unreadable_files",
                                          "dialect"};
  return Invalid("the setting \"{}\" is not supported; there are {}{}", set.name,
                 fmt::join(known, ", "), DidYouMean(set.name, known));
}

}  // namespace hayfork
