#include "pod/refuse_settings.h"

#include "pod/parse_columns.h"

namespace hayfork {
namespace {

/// Fails if the setting has a value other than the `supported` ones, which spaces separate.
void AllowOnly(const Setting& setting, std::string_view supported, std::string_view advice) {
  const std::string value = setting.Text();
  if (!setting.IsAbsentOr(supported)) setting.Fail("\"{}\" is not supported; {}", value, advice);
}

/// Checks the settings that promise what becomes of clients' writes, which stay in memory here.
void RefuseLastingWrites(const Setting& acceleration, const RefreshSpec& refresh) {
  AllowOnly(
      acceleration["write_mode"], "acceleration",
      "writes never reach the source's files, so set it to acceleration to keep them in memory");
  constexpr std::string_view kUseDatabase =
      "writes to a dataset last only until the program ends, so remove this, or keep the rows in a "
      "table of a database folder (--db)";
  AllowOnly(acceleration["mode"], "memory file_create", kUseDatabase);
  AllowOnly(acceleration["engine"], "arrow cayenne duckdb sqlite turso", kUseDatabase);
  if (refresh.mode == RefreshMode::kFull && refresh.check_interval &&
      !acceleration["write_mode"].present()) {
    acceleration.Fail(
        "each scheduled full refresh would discard what clients have written; set refresh_mode to "
        "append to keep their writes, or write_mode to acceleration to accept that");
  }
}

}  // namespace

void RefuseDatasetSettings(const Setting& dataset, const DatasetSpec& spec) {
  AllowOnly(dataset["params"]["json_format"], "auto json jsonl ndjson ldjson array object",
            "use JSON that holds an object for each row, or CSV");
  AllowOnly(dataset["params"]["schema_source_path"], "",
            "columns come from all of the files, and `columns` declares types");
  AllowOnly(dataset["replication"]["enabled"], "false",
            "writes never reach the source's files, so remove replication");
  if (!spec.accelerated) return;

  const Setting& acceleration = dataset["acceleration"];
  AllowOnly(acceleration["refresh_cron"], "", "use refresh_check_interval");
  AllowOnly(
      acceleration["on_zero_results"], "return_empty",
      "a query sees only the loaded rows, so remove this, or read the files in place instead");
  if (spec.load.read_only_reason.empty()) RefuseLastingWrites(acceleration, spec.refresh);
}

void RefuseViewSettings(const Setting& view) {
  if (!ParseColumnSpecs(view["columns"]).empty())
    view["columns"].Fail("a view's columns cannot be declared; cast them in its sql");
  const Setting& acceleration = view["acceleration"];
  if (!acceleration["enabled"].Bool(true)) return;
  constexpr std::string_view kAdvice =
      "each query computes a view anew, so choose its rows in its sql";
  for (const std::string& key :
       SplitWords("refresh_sql refresh_data_window retention_period retention_sql on_conflict")) {
    if (acceleration[key].present()) acceleration[key].Fail("{}", kAdvice);
  }
  AllowOnly(acceleration["refresh_mode"], "full", kAdvice);
}

}  // namespace hayfork
