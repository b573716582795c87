#include "sql/run/set.h"

#include <charconv>
#include <vector>

#include "base/error.h"
#include "base/names.h"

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
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || value < min || value > max) {
    return Invalid("{} must be a whole number from {} to {}, not {}", set.name, min, max, text);
  }
  *count = value;
  return arrow::Status::OK();
}

}  // namespace

arrow::Status RunSet(const ast::Set& set, Duck& duck, Settings* settings) {
  const Settings initial;
  const std::string name = AsciiLower(set.name);
  ScanSettings& scan = settings->scan;
  if (name == "use_indexes") return SetFlag(set, initial.scan.use_indexes, &scan.use_indexes);
  if (name == "force_indexes") return SetFlag(set, initial.scan.force_indexes, &scan.force_indexes);
  if (name == "lookup_lane") return SetFlag(set, initial.lookup_lane, &settings->lookup_lane);
  if (name == "hash_index_min_rows") {
    return SetCount(set, initial.scan.hash_index_min_rows, 0, INT64_MAX, &scan.hash_index_min_rows);
  }
  if (name == "fragment_rows") {
    return SetCount(set, initial.fragment_rows, 1, kMaxFragmentRows, &settings->fragment_rows);
  }
  if (name == "timezone") {
    return duck.FindTimeZone(set.value.value_or(initial.time_zone)).Value(&settings->time_zone);
  }
  if (name == "threads" || name == "memory_limit" || name == "temp_directory") {
    return duck.Configure(set.value
                              ? fmt::format("SET GLOBAL {} = {}", name, Quote(*set.value, '\''))
                              : "RESET GLOBAL " + name);
  }
  const std::vector<std::string> known = {
      "use_indexes", "force_indexes", "lookup_lane",  "hash_index_min_rows", "fragment_rows",
      "TimeZone",    "threads",       "memory_limit", "temp_directory"};
  return Invalid("the setting \"{}\" is not supported; there are {}{}", set.name,
                 fmt::join(known, ", "), DidYouMean(set.name, known));
}

}  // namespace hayfork
