#include "pod/parse_refresh.h"

#include "core/base/error.h"
#include "core/base/units.h"

namespace hayfork {
namespace {

/// How often the files of a dataset with `file_watcher: enabled` are listed.
constexpr std::chrono::seconds kWatchInterval(1);

arrow::Result<std::optional<RefreshSpec::Duration>> ParseInterval(const Setting& setting) {
  if (!setting.present()) return std::nullopt;
  ARROW_ASSIGN_OR_RAISE(const std::string text, setting.Text());
  if (const auto time = ParseDuration(text)) return time;
  return setting.Error("expected a time, such as 500ms, 10s, 5m, 1h, 7d or 2w");
}

/// Parses a span of time that is measured on the dataset's time_column.
arrow::Result<std::optional<RefreshSpec::Duration>> ParsePeriod(const Setting& setting,
                                                                const RefreshSpec& refresh) {
  if (setting.present() && refresh.time_column.empty())
    return setting.Error("the dataset needs a time_column");
  return ParseInterval(setting);
}

arrow::Status ParseTimeColumn(const Setting& dataset, RefreshSpec& refresh) {
  ARROW_ASSIGN_OR_RAISE(refresh.time_column, dataset["time_column"].Text());
  ARROW_ASSIGN_OR_RAISE(const std::string format,
                        dataset["time_format"].Choice("timestamp timestamptz unix_seconds "
                                                      "unix_millis unix_nanos iso8601 date"));
  if (format == "unix_seconds") refresh.ticks_per_second = 1;
  if (format == "unix_millis") refresh.ticks_per_second = 1000;
  if (format == "unix_nanos") refresh.ticks_per_second = 1'000'000'000;
  return arrow::Status::OK();
}

arrow::Status ParseRetention(const Setting& acceleration, RefreshSpec& refresh) {
  ARROW_ASSIGN_OR_RAISE(const bool retains, acceleration["retention_check_enabled"].Bool(false));
  if (!retains) return arrow::Status::OK();
  ARROW_ASSIGN_OR_RAISE(refresh.retention_sql, acceleration["retention_sql"].Query());
  if (refresh.retention_sql.empty()) ARROW_RETURN_NOT_OK(acceleration.Require("retention_period"));
  ARROW_ASSIGN_OR_RAISE(refresh.retention_period,
                        ParsePeriod(acceleration["retention_period"], refresh));
  ARROW_ASSIGN_OR_RAISE(const auto every, ParseInterval(acceleration["retention_check_interval"]));
  refresh.retention_check_interval = every.value_or(refresh.retention_check_interval);
  return arrow::Status::OK();
}

arrow::Status ParseRefreshMode(const Setting& acceleration, RefreshSpec& refresh) {
  const Setting& written = acceleration["refresh_mode"];
  ARROW_ASSIGN_OR_RAISE(const std::string mode,
                        written.Choice("full append changes caching snapshot"));
  if (mode.empty() || mode == "full") return arrow::Status::OK();
  if (mode != "append")
    return written.Error(fmt::format("\"{}\" is not supported; use full or append", mode));
  if (refresh.time_column.empty()) {
    return written.Error(
        "append needs the dataset's time_column; set it to _last_modified to append each new file");
  }
  refresh.mode = RefreshMode::kAppend;
  return arrow::Status::OK();
}

}  // namespace

arrow::Result<RefreshSpec> ParseRefresh(const Setting& dataset, bool accelerated) {
  const Setting& acceleration = dataset["acceleration"];
  RefreshSpec refresh;
  ARROW_ASSIGN_OR_RAISE(refresh.check_interval,
                        ParseInterval(acceleration["refresh_check_interval"]));
  if (!accelerated) return refresh;

  const Setting& params = dataset["params"];
  ARROW_ASSIGN_OR_RAISE(const bool watches, params["file_watcher"].Enabled(false));
  if (watches && (!refresh.check_interval || *refresh.check_interval > kWatchInterval))
    refresh.check_interval = kWatchInterval;
  ARROW_ASSIGN_OR_RAISE(refresh.skips_unchanged, params["refresh_skip"].Enabled(true));
  ARROW_ASSIGN_OR_RAISE(const std::string on_change,
                        dataset["on_schema_change"].Choice(
                            "block fail append_new_columns sync_all_columns drop_and_recreate"));
  refresh.keeps_columns = !on_change.empty() && on_change != "drop_and_recreate";

  ARROW_RETURN_NOT_OK(ParseTimeColumn(dataset, refresh));
  ARROW_RETURN_NOT_OK(ParseRefreshMode(acceleration, refresh));
  ARROW_ASSIGN_OR_RAISE(refresh.append_overlap,
                        ParseInterval(acceleration["refresh_append_overlap"]));
  ARROW_ASSIGN_OR_RAISE(refresh.data_window,
                        ParsePeriod(acceleration["refresh_data_window"], refresh));
  ARROW_RETURN_NOT_OK(ParseRetention(acceleration, refresh));
  return refresh;
}

}  // namespace hayfork
