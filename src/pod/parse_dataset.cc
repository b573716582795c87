#include "pod/parse_dataset.h"

#include <algorithm>

#include "core/base/names.h"
#include "core/base/units.h"
#include "core/index/kind.h"
#include "core/storage/file_metadata.h"
#include "core/storage/path.h"
#include "pod/parse_columns.h"
#include "pod/refuse_settings.h"
#include "pod/source.h"
#include "sql/text/text_options.h"

namespace hayfork {
namespace {

// Each list holds Spice's keys, so that a misspelling of any of them is caught. A key that is
// neither read here nor refused in refuse_settings.h must be one that cannot change an answer.
constexpr std::string_view kDatasetKeys =
    "from name params acceleration access mode description metadata columns time_column "
    "time_format time_partition_column time_partition_format replication embeddings vectors "
    "full_text_search dependsOn depends_on has_metadata_table unsupported_type_action "
    "invalid_type_action ready_state check_availability check_availability_interval metrics "
    "on_schema_change schema_inference";
constexpr std::string_view kParamKeys =
    "file_format file_extension file_compression_type hive_partitioning_enabled hash_index "
    "csv_has_header csv_delimiter csv_quote csv_escape csv_schema_infer_max_records "
    "csv_encoding csv_skip csv_dateformat csv_decimal_separator csv_nullstr csv_all_varchar "
    "csv_comment tsv_has_header tsv_quote tsv_escape tsv_schema_infer_max_records "
    "schema_infer_max_records "
    "json_format json_pointer json_path flatten_json soda_metadata "
    "schema_source_path file_watcher refresh_skip index_dir";
constexpr std::string_view kAccelerationKeys =
    "enabled engine mode params primary_key indexes on_conflict refresh_mode refresh_sql "
    "refresh_check_interval refresh_cron refresh_on_startup refresh_data_window "
    "refresh_append_overlap refresh_retry_enabled refresh_retry_max_attempts "
    "refresh_jitter_enabled refresh_jitter_max retention_check_enabled retention_period "
    "retention_check_interval retention_sql on_zero_results ready_state partition_by snapshots "
    "snapshots_trigger snapshots_trigger_threshold snapshots_compaction snapshots_creation_policy "
    "snapshots_reset_expiry_on_load metrics write_mode storage_profile";

std::string ParseFrom(const Setting& from) {
  std::string text = from.Text();
  const size_t colon = text.find(':');
  if (IsRemotePath(text)) {
    from.Check(NormalizePath(text).status());
  } else if (text.starts_with("file:")) {
    text.erase(0, std::string_view(text.starts_with("file://") ? "file://" : "file:").size());
    if (text.empty()) from.Fail("the path is missing");
  } else if (colon == std::string::npos) {
    from.Fail("write \"file:{}\"", text);
  } else {
    from.Fail("{} sources are not supported; use file: or {}",
              text.substr(0, text.find_first_not_of(":/", colon)), DescribeSchemes());
  }
  return text;
}

CsvOptions ParseCsvOptions(const Setting& params) {
  TextSource source{.csv = {.place = CsvOptions::kPod}};
  const bool has_header = params.Either("tsv_has_header", "csv_has_header").Bool(true);
  params.Check(ApplyTextOption("header", {.values = {has_header ? "true" : "false"}}, source));
  for (const std::string& name :
       SplitWords("delimiter quote escape comment encoding skip dateformat "
                  "decimal_separator nullstr all_varchar")) {
    const Setting& param = params.Either("tsv_" + name, "csv_" + name);
    if (param.present()) param.Check(ApplyTextOption(name, {.values = {param.Text()}}, source));
  }
  return std::move(source.csv);
}

JsonSpec ParseJsonSpec(const Setting& params, bool has_format) {
  JsonSpec json{.pointer = params.Either("json_pointer", "json_path").Text(),
                .flatten = params["flatten_json"].Bool(false)};
  if (!json.pointer.empty() && !json.pointer.starts_with('/')) json.pointer.insert(0, "/");
  const std::string layout = params["json_format"].Text();
  json.detects_socrata =
      json.pointer.empty() && (layout.empty() ? !has_format : SameName(layout, "auto"));
  return json;
}

/// Reads the settings that add columns to those of the files, or declare their types.
void ParseSourceColumns(const Setting& dataset, SourceSpec& source) {
  source.columns = ParseColumnSpecs(dataset["columns"]);
  std::vector<std::string>& metadata = source.metadata_columns;
  for (const std::string_view name : {kLastModifiedColumn, kLocationColumn, kSizeColumn}) {
    if (dataset["metadata"][name].Enabled(false)) metadata.emplace_back(name);
  }
  for (const char* key : {"time_column", "time_partition_column"}) {
    const std::string name = dataset[key].Text();
    source.wants_last_modified |= name == kLastModifiedAlias;
    if (name == kLastModifiedColumn && std::ranges::count(metadata, name) == 0)
      metadata.insert(metadata.begin(), name);
  }
}

/// Collects the settings in `params` for the object stores that hold the data or the indexes of
/// `source`. Each store checks its own values.
StorageOptions ParseStorageOptions(const Setting& params, const SourceSpec& source) {
  StorageOptions options;
  for (const Scheme& scheme : AllSchemes()) {
    const bool is_used =
        FindScheme(source.path) == &scheme || FindScheme(source.index_dir) == &scheme;
    for (const std::string_view name : scheme.settings) {
      const Setting& setting = params[name];
      // The secrets of a store that the dataset does not use may be missing.
      if (!setting.present() || (!is_used && !setting.TryText().ok())) continue;
      std::string value = setting.Text();
      const arrow::Status checked = scheme.check_setting(name, value);
      if (is_used ? !checked.ok() : checked.IsNotImplemented())
        setting.Fail("{}", checked.message());
      if (is_used) options.emplace(name, std::move(value));
    }
  }
  return options;
}

SourceSpec ParseSource(const Setting& dataset) {
  SourceSpec source{.path = ParseFrom(dataset["from"])};
  const Setting& params = dataset["params"];
  std::string keys(kParamKeys);
  for (const Scheme& scheme : AllSchemes()) {
    for (const std::string_view name : scheme.settings) keys.append(" ").append(name);
  }
  params.ExpectKeys(keys);

  source.format =
      FormatNamed(params["file_format"].Choice("auto parquet csv tsv json jsonl ndjson ldjson"));
  source.extension = params["file_extension"].Text();
  if (!source.extension.empty() && !source.extension.starts_with('.')) {
    source.extension.insert(0, ".");
  }
  params["file_compression_type"].Choice("gzip zstd uncompressed");
  source.hive_partitioning = params["hive_partitioning_enabled"].Bool(false);
  source.csv = ParseCsvOptions(params);
  source.json = ParseJsonSpec(params, source.format.has_value());
  ParseSourceColumns(dataset, source);
  source.index_dir = params["index_dir"].Text();
  source.storage_options = ParseStorageOptions(params, source);
  return source;
}

/// Returns the items of a setting that may be one value or a list.
std::span<const Setting> OneOrMany(const Setting& setting) {
  if (setting.kind == Setting::kList) return setting.children;
  return {&setting, setting.present() ? 1U : 0U};
}

/// Returns the columns that the key of a map's entry names.
std::vector<std::string> ColumnsOfKey(const Setting& entry) {
  const auto columns = At(entry.place, ParseColumnReference(entry.key));
  entry.reading->Check(columns.status());
  return columns.ValueOr(std::vector<std::string>());
}

/// Adds the indexes of one entry of `indexes`.
void AddIndexes(const Setting& entry, bool hash_index, TableOptions& table) {
  const std::vector<std::string> columns = ColumnsOfKey(entry);
  std::string choices = "enabled unique";
  for (const IndexKind* kind : AllIndexKinds()) choices += fmt::format(" {}", kind->name);
  if (!entry.present()) entry.Fail("say enabled, unique, or a kind of index");

  for (const Setting& item : OneOrMany(entry)) {
    const std::string choice = item.Choice(choices);
    const bool unique = choice == "unique";
    const IndexKind* kind =
        unique || choice == "enabled" ? &DefaultIndexKind() : item.Take(FindIndexKind(choice));
    if (kind == nullptr) return;
    if (kind->finds_keys && !unique && !hash_index) continue;
    if (kind->finds_keys && std::ranges::equal(columns, table.primary_key, SameName)) continue;
    const auto same = std::ranges::find_if(table.indexes, [&](const IndexOptions& other) {
      return other.kind == kind->name && std::ranges::equal(other.columns, columns, SameName);
    });
    if (same != table.indexes.end()) {
      same->unique |= unique;
    } else {
      table.indexes.push_back(
          {.columns = columns, .kind = std::string(kind->name), .unique = unique});
    }
  }
}

std::optional<ConflictRule> ParseOnConflict(const Setting& on_conflict) {
  ConflictRule rule;
  for (const Setting& entry : on_conflict.Expect(Setting::kMap)) {
    rule.keys.push_back(ColumnsOfKey(entry));
    if (!entry.present()) entry.Fail("say upsert or drop");
    rule.keep_last = entry.Choice("upsert drop upsert_dedup upsert_dedup_by_row_id") != "drop";
    if (rule.keep_last && on_conflict.children.size() > 1)
      on_conflict.Fail("several keys may have a rule only if each rule is drop");
  }
  return rule.keys.empty() ? std::nullopt : std::optional(rule);
}

void ParseAcceleration(const Setting& dataset, DatasetSpec& spec) {
  const Setting& acceleration = dataset["acceleration"];
  const std::string engine = acceleration["engine"].Text();
  if (engine.empty() || SameName(engine, "arrow")) {
    acceleration["params"].ExpectKeys("hash_index sort_columns");
  } else {
    acceleration["engine"].Warn(fmt::format(
        "the engine \"{}\" is not available; its datasets are held in memory as Arrow", engine));
  }
  const Setting& inner = acceleration["params"]["hash_index"];
  const bool hash_index = (inner.present() ? inner : dataset["params"]["hash_index"]).Enabled(true);

  TableOptions& table = spec.load.table;
  for (const Setting& item : OneOrMany(acceleration["primary_key"]))
    std::ranges::move(item.Take(ParseColumnReference(item.Text())),
                      std::back_inserter(table.primary_key));
  for (const Setting& entry : acceleration["indexes"].Expect(Setting::kMap))
    AddIndexes(entry, hash_index, table);
  spec.load.on_conflict = ParseOnConflict(acceleration["on_conflict"]);
  spec.refresh_sql = acceleration["refresh_sql"].Query();
}

std::optional<RefreshSpec::Duration> ParseInterval(const Setting& setting) {
  const auto time = ParseDuration(setting.Text());
  if (setting.present() && !time)
    setting.Fail("expected a time, such as 500ms, 10s, 5m, 1h, 7d or 2w");
  return time;
}

/// Parses a span of time that is measured on the dataset's time_column.
std::optional<RefreshSpec::Duration> ParsePeriod(const Setting& setting,
                                                 const RefreshSpec& refresh) {
  if (setting.present() && refresh.time_column.empty())
    setting.Fail("the dataset needs a time_column");
  return ParseInterval(setting);
}

RefreshMode ParseRefreshMode(const Setting& written, const RefreshSpec& refresh) {
  const std::string mode = written.Choice("full append changes caching snapshot");
  if (mode.empty() || mode == "full") return RefreshMode::kFull;
  if (mode != "append") written.Fail("\"{}\" is not supported; use full or append", mode);
  if (refresh.time_column.empty()) {
    written.Fail(
        "append needs the dataset's time_column; set it to _last_modified to append each new file");
  }
  return RefreshMode::kAppend;
}

/// Parses the settings for refresh and retention that only an accelerated dataset has.
void ParseRefresh(const Setting& dataset, RefreshSpec& refresh) {
  // How often the files of a dataset with `file_watcher: enabled` are listed.
  constexpr RefreshSpec::Duration kWatchInterval = std::chrono::seconds(1);
  if (dataset["params"]["file_watcher"].Enabled(false))
    refresh.check_interval =
        std::min(refresh.check_interval.value_or(kWatchInterval), kWatchInterval);
  refresh.skips_unchanged = dataset["params"]["refresh_skip"].Enabled(true);
  const std::string on_change = dataset["on_schema_change"].Choice(
      "block fail append_new_columns sync_all_columns drop_and_recreate");
  refresh.keeps_columns = !on_change.empty() && on_change != "drop_and_recreate";

  refresh.time_column = dataset["time_column"].Text();
  const std::string format = dataset["time_format"].Choice(
      "timestamp timestamptz unix_seconds unix_millis unix_nanos iso8601 date");
  if (format == "unix_seconds") refresh.ticks_per_second = 1;
  if (format == "unix_millis") refresh.ticks_per_second = 1000;
  if (format == "unix_nanos") refresh.ticks_per_second = 1'000'000'000;

  const Setting& acceleration = dataset["acceleration"];
  refresh.mode = ParseRefreshMode(acceleration["refresh_mode"], refresh);
  refresh.append_overlap = ParseInterval(acceleration["refresh_append_overlap"]);
  refresh.data_window = ParsePeriod(acceleration["refresh_data_window"], refresh);

  if (!acceleration["retention_check_enabled"].Bool(false)) return;
  refresh.retention_sql = acceleration["retention_sql"].Query();
  if (refresh.retention_sql.empty()) acceleration.Require("retention_period");
  refresh.retention_period = ParsePeriod(acceleration["retention_period"], refresh);
  if (const auto every = ParseInterval(acceleration["retention_check_interval"]))
    refresh.retention_check_interval = *every;
}

/// `owner` is a dataset or one of its columns.
void WarnOfSearchSettings(const Setting& owner) {
  for (const char* key : {"embeddings", "vectors", "full_text_search"}) {
    if (owner[key].present())
      owner[key].Warn(fmt::format("{} has no effect here, and adds no columns", key));
  }
}

}  // namespace

DatasetSpec ParseDataset(const Setting& dataset) {
  dataset.ExpectKeys(kDatasetKeys);
  const Setting& name = dataset.Require("name");
  DatasetSpec spec{.place = dataset.place, .from = dataset.Require("from").scalar};
  spec.name = name.Take(ParsePodName(name.Text()));
  spec.source = ParseSource(dataset);

  // `mode` is the older name of `access`.
  if (dataset.Either("access", "mode").Choice("read read_write") != "read_write") {
    spec.load.read_only_reason = "it is a read-only dataset; set \"access: read_write\" in the pod";
  }

  const Setting& acceleration = dataset["acceleration"];
  acceleration.ExpectKeys(kAccelerationKeys);
  spec.accelerated = acceleration["enabled"].Bool(acceleration.present());
  if (spec.accelerated) ParseAcceleration(dataset, spec);
  spec.refresh.check_interval = ParseInterval(acceleration["refresh_check_interval"]);
  if (spec.accelerated) ParseRefresh(dataset, spec.refresh);
  RefuseDatasetSettings(dataset, spec);
  WarnOfSearchSettings(dataset);
  std::ranges::for_each(dataset["columns"].children, WarnOfSearchSettings);
  return spec;
}

}  // namespace hayfork
