#include "pod/parse_dataset.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/index/kind.h"
#include "core/storage/file_metadata.h"
#include "core/storage/path.h"
#include "pod/parse_columns.h"
#include "pod/parse_refresh.h"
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

arrow::Result<std::string> ParseFrom(const Setting& from) {
  ARROW_ASSIGN_OR_RAISE(std::string text, from.Text());
  if (IsRemotePath(text)) {
    ARROW_RETURN_NOT_OK(At(from.Label(), NormalizePath(text)));
    return text;
  }
  if (!text.starts_with("file:")) {
    const size_t colon = text.find(':');
    if (colon == std::string::npos) return from.Error(fmt::format("write \"file:{}\"", text));
    return from.Error(fmt::format("{} sources are not supported; use file: or {}",
                                  text.substr(0, text.find_first_not_of(":/", colon)),
                                  DescribeSchemes()));
  }
  text.erase(0, std::string_view(text.starts_with("file://") ? "file://" : "file:").size());
  if (text.empty()) return from.Error("the path is missing");
  return text;
}

arrow::Result<CsvOptions> ParseCsvOptions(const Setting& params) {
  TextSource source{.csv = {.place = CsvOptions::kPod}};
  ARROW_ASSIGN_OR_RAISE(const bool has_header,
                        params.Either("tsv_has_header", "csv_has_header").Bool(true));
  ARROW_RETURN_NOT_OK(
      ApplyTextOption("header", {.values = {has_header ? "true" : "false"}}, source));
  for (const std::string& name :
       SplitWords("delimiter quote escape comment encoding skip dateformat "
                  "decimal_separator nullstr all_varchar")) {
    const Setting& param = params.Either("tsv_" + name, "csv_" + name);
    if (!param.present()) continue;
    ARROW_ASSIGN_OR_RAISE(const std::string text, param.Text());
    ARROW_RETURN_NOT_OK(At(param.Label(), ApplyTextOption(name, {.values = {text}}, source)));
  }
  return std::move(source.csv);
}

arrow::Result<JsonSpec> ParseJsonSpec(const Setting& params, std::string_view file_format) {
  JsonSpec json;
  ARROW_ASSIGN_OR_RAISE(json.pointer, params.Either("json_pointer", "json_path").Text());
  if (!json.pointer.empty() && !json.pointer.starts_with('/')) json.pointer.insert(0, "/");
  ARROW_ASSIGN_OR_RAISE(json.flatten, params["flatten_json"].Bool(false));
  ARROW_ASSIGN_OR_RAISE(const std::string layout, params["json_format"].Text());
  json.detects_socrata = json.pointer.empty() &&
                         (layout.empty() ? !FormatNamed(file_format) : SameName(layout, "auto"));
  return json;
}

/// Reads the settings that add columns to those of the files, or declare their types.
arrow::Status ParseSourceColumns(const Setting& dataset, SourceSpec& source) {
  ARROW_ASSIGN_OR_RAISE(source.columns, ParseColumnSpecs(dataset["columns"]));
  std::vector<std::string>& metadata = source.metadata_columns;
  for (const std::string_view name : {kLastModifiedColumn, kLocationColumn, kSizeColumn}) {
    ARROW_ASSIGN_OR_RAISE(const bool enabled, dataset["metadata"][name].Enabled(false));
    if (enabled) metadata.emplace_back(name);
  }
  for (const char* key : {"time_column", "time_partition_column"}) {
    ARROW_ASSIGN_OR_RAISE(const std::string name, dataset[key].Text());
    source.wants_last_modified |= name == kLastModifiedAlias;
    if (name == kLastModifiedColumn && std::ranges::count(metadata, name) == 0)
      metadata.insert(metadata.begin(), name);
  }
  return arrow::Status::OK();
}

/// Collects the settings in `params` for the object stores that hold the data or the indexes of
/// `source`. Each store checks its own values.
arrow::Result<StorageOptions> ParseStorageOptions(const Setting& params, const SourceSpec& source) {
  StorageOptions options;
  for (const Scheme& scheme : AllSchemes()) {
    const bool is_used =
        FindScheme(source.path) == &scheme || FindScheme(source.index_dir) == &scheme;
    for (const std::string_view name : scheme.settings) {
      const Setting& setting = params[name];
      // The secrets of a store that the dataset does not use may be missing.
      if (!setting.present() || (!is_used && !setting.Text().ok())) continue;
      ARROW_ASSIGN_OR_RAISE(std::string value, setting.Text());
      const arrow::Status checked = scheme.check_setting(name, value);
      if (is_used ? !checked.ok() : checked.IsNotImplemented())
        return setting.Error(checked.message());
      if (is_used) options.emplace(name, std::move(value));
    }
  }
  return options;
}

arrow::Result<SourceSpec> ParseSource(const Setting& dataset) {
  SourceSpec source;
  ARROW_ASSIGN_OR_RAISE(source.path, ParseFrom(dataset["from"]));
  const Setting& params = dataset["params"];
  std::string keys(kParamKeys);
  for (const Scheme& scheme : AllSchemes()) {
    for (const std::string_view name : scheme.settings) keys.append(" ").append(name);
  }
  ARROW_RETURN_NOT_OK(params.ExpectKeys(keys));

  ARROW_ASSIGN_OR_RAISE(
      const std::string format,
      params["file_format"].Choice("auto parquet csv tsv json jsonl ndjson ldjson"));
  source.format = FormatNamed(format);
  ARROW_ASSIGN_OR_RAISE(source.extension, params["file_extension"].Text());
  if (!source.extension.empty() && !source.extension.starts_with('.')) {
    source.extension.insert(0, ".");
  }
  ARROW_RETURN_NOT_OK(params["file_compression_type"].Choice("gzip zstd uncompressed"));
  ARROW_ASSIGN_OR_RAISE(source.hive_partitioning, params["hive_partitioning_enabled"].Bool(false));
  ARROW_ASSIGN_OR_RAISE(source.csv, ParseCsvOptions(params));
  ARROW_ASSIGN_OR_RAISE(source.json, ParseJsonSpec(params, format));
  ARROW_RETURN_NOT_OK(ParseSourceColumns(dataset, source));
  ARROW_ASSIGN_OR_RAISE(source.index_dir, params["index_dir"].Text());
  ARROW_ASSIGN_OR_RAISE(source.storage_options, ParseStorageOptions(params, source));
  return source;
}

/// Returns the items of a setting that may be one value or a list.
std::span<const Setting> OneOrMany(const Setting& setting) {
  if (setting.kind == Setting::kList) return setting.children;
  return {&setting, setting.present() ? 1U : 0U};
}

arrow::Result<std::vector<std::string>> ParseColumns(const Setting& setting) {
  std::vector<std::string> columns;
  for (const Setting& item : OneOrMany(setting)) {
    ARROW_ASSIGN_OR_RAISE(const std::string text, item.Text());
    ARROW_ASSIGN_OR_RAISE(const auto names, At(item.Label(), ParseColumnReference(text)));
    columns.insert(columns.end(), names.begin(), names.end());
  }
  return columns;
}

/// Adds the indexes of one entry of `indexes`.
arrow::Status AddIndexes(const Setting& entry, bool hash_index, TableOptions& table) {
  ARROW_ASSIGN_OR_RAISE(const auto columns, At(entry.place, ParseColumnReference(entry.key)));
  std::string choices = "enabled unique";
  for (const IndexKind* kind : AllIndexKinds()) choices += fmt::format(" {}", kind->name);
  if (!entry.present()) return entry.Error("say enabled, unique, or a kind of index");

  for (const Setting& item : OneOrMany(entry)) {
    ARROW_ASSIGN_OR_RAISE(const std::string choice, item.Choice(choices));
    const bool unique = choice == "unique";
    const IndexKind* kind = &DefaultIndexKind();
    if (!unique && choice != "enabled") {
      ARROW_ASSIGN_OR_RAISE(kind, At(item.Label(), FindIndexKind(choice)));
    }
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
  return arrow::Status::OK();
}

arrow::Result<std::optional<ConflictRule>> ParseOnConflict(const Setting& on_conflict) {
  ARROW_RETURN_NOT_OK(on_conflict.Expect(Setting::kMap));
  if (on_conflict.children.empty()) return std::nullopt;
  ConflictRule rule;
  for (const Setting& entry : on_conflict.children) {
    ARROW_ASSIGN_OR_RAISE(rule.keys.emplace_back(),
                          At(entry.place, ParseColumnReference(entry.key)));
    ARROW_ASSIGN_OR_RAISE(const std::string action,
                          entry.Choice("upsert drop upsert_dedup upsert_dedup_by_row_id"));
    if (action.empty()) return entry.Error("say upsert or drop");
    rule.keep_last = action != "drop";
    if (rule.keep_last && on_conflict.children.size() > 1)
      return on_conflict.Error("several keys may have a rule only if each rule is drop");
  }
  return rule;
}

arrow::Status WarnOfUnusedSettings(const Setting& acceleration, const SettingWarner& warn) {
  ARROW_ASSIGN_OR_RAISE(const std::string engine, acceleration["engine"].Text());
  if (engine.empty() || SameName(engine, "arrow")) {
    return acceleration["params"].ExpectKeys("hash_index sort_columns");
  }
  warn(acceleration["engine"],
       fmt::format("the engine \"{}\" is not available; its datasets are held in memory as Arrow",
                   engine));
  return arrow::Status::OK();
}

void WarnOfSearchSettings(const Setting& dataset, const SettingWarner& warn) {
  const auto check = [&](const Setting& owner) {
    for (const char* key : {"embeddings", "vectors", "full_text_search"}) {
      if (owner[key].present())
        warn(owner[key], fmt::format("{} has no effect here, and adds no columns", key));
    }
  };
  check(dataset);
  std::ranges::for_each(dataset["columns"].children, check);
}

arrow::Status ParseAcceleration(const Setting& dataset, const SettingWarner& warn,
                                DatasetSpec& spec) {
  const Setting& acceleration = dataset["acceleration"];
  ARROW_RETURN_NOT_OK(WarnOfUnusedSettings(acceleration, warn));
  const Setting& inner = acceleration["params"]["hash_index"];
  ARROW_ASSIGN_OR_RAISE(const bool hash_index,
                        (inner.present() ? inner : dataset["params"]["hash_index"]).Enabled(true));

  ARROW_ASSIGN_OR_RAISE(spec.load.table.primary_key, ParseColumns(acceleration["primary_key"]));
  ARROW_RETURN_NOT_OK(acceleration["indexes"].Expect(Setting::kMap));
  for (const Setting& entry : acceleration["indexes"].children) {
    ARROW_RETURN_NOT_OK(AddIndexes(entry, hash_index, spec.load.table));
  }
  ARROW_ASSIGN_OR_RAISE(spec.load.on_conflict, ParseOnConflict(acceleration["on_conflict"]));
  return acceleration["refresh_sql"].Query().Value(&spec.refresh_sql);
}

}  // namespace

arrow::Result<DatasetSpec> ParseDataset(const Setting& dataset, const SettingWarner& warn) {
  ARROW_RETURN_NOT_OK(dataset.ExpectKeys(kDatasetKeys));
  ARROW_RETURN_NOT_OK(dataset.Require("name"));
  ARROW_RETURN_NOT_OK(dataset.Require("from"));
  DatasetSpec spec{.place = dataset.place, .from = dataset["from"].scalar};
  ARROW_ASSIGN_OR_RAISE(spec.name, dataset["name"].Name());
  ARROW_ASSIGN_OR_RAISE(spec.source, ParseSource(dataset));

  // `mode` is the older name of `access`.
  ARROW_ASSIGN_OR_RAISE(const std::string rights,
                        dataset.Either("access", "mode").Choice("read read_write"));
  if (rights != "read_write") {
    spec.load.read_only_reason = "it is a read-only dataset; set \"access: read_write\" in the pod";
  }

  const Setting& acceleration = dataset["acceleration"];
  ARROW_RETURN_NOT_OK(acceleration.ExpectKeys(kAccelerationKeys));
  ARROW_ASSIGN_OR_RAISE(spec.accelerated, acceleration["enabled"].Bool(acceleration.present()));
  if (spec.accelerated) ARROW_RETURN_NOT_OK(ParseAcceleration(dataset, warn, spec));
  ARROW_ASSIGN_OR_RAISE(spec.refresh, ParseRefresh(dataset, spec.accelerated));
  ARROW_RETURN_NOT_OK(RefuseDatasetSettings(dataset, spec));
  WarnOfSearchSettings(dataset, warn);
  return spec;
}

}  // namespace hayfork
