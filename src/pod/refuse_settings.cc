#include "pod/refuse_settings.h"

#include "core/base/error.h"
#include "core/base/names.h"
#include "pod/parse_columns.h"

namespace hayfork {
namespace {

/// Fails if the setting has a value other than the `supported` ones, which spaces separate.
arrow::Status AllowOnly(const Setting& setting, std::string_view supported,
                        std::string_view advice) {
  ARROW_ASSIGN_OR_RAISE(const std::string value, setting.Text());
  if (setting.Choice(supported).ok()) return arrow::Status::OK();
  return setting.Error(fmt::format("\"{}\" is not supported; {}", value, advice));
}

arrow::Status RefuseParams(const Setting& params) {
  ARROW_RETURN_NOT_OK(AllowOnly(params["json_format"], "auto json jsonl ndjson ldjson array object",
                                "use JSON that holds an object for each row, or CSV"));
  return AllowOnly(params["schema_source_path"], "",
                   "columns come from all of the files, and `columns` declares types");
}

/// Checks the settings that promise what becomes of clients' writes, which stay in memory here.
arrow::Status RefuseLastingWrites(const Setting& acceleration, const RefreshSpec& refresh) {
  ARROW_RETURN_NOT_OK(AllowOnly(
      acceleration["write_mode"], "acceleration",
      "writes never reach the source's files, so set it to acceleration to keep them in memory"));
  constexpr std::string_view kUseDatabase =
      "writes to a dataset last only until the program ends, so remove this, or keep the rows in a "
      "table of a database folder (--db)";
  ARROW_RETURN_NOT_OK(AllowOnly(acceleration["mode"], "memory file_create", kUseDatabase));
  ARROW_RETURN_NOT_OK(
      AllowOnly(acceleration["engine"], "arrow cayenne duckdb sqlite turso", kUseDatabase));
  if (refresh.mode == RefreshMode::kAppend || !refresh.check_interval ||
      acceleration["write_mode"].present()) {
    return arrow::Status::OK();
  }
  return acceleration.Error(
      "each scheduled full refresh would discard what clients have written; set refresh_mode to "
      "append to keep their writes, or write_mode to acceleration to accept that");
}

}  // namespace

arrow::Status RefuseDatasetSettings(const Setting& dataset, const DatasetSpec& spec) {
  ARROW_RETURN_NOT_OK(RefuseParams(dataset["params"]));
  ARROW_RETURN_NOT_OK(AllowOnly(dataset["replication"]["enabled"], "false",
                                "writes never reach the source's files, so remove replication"));
  if (!spec.accelerated) return arrow::Status::OK();

  const Setting& acceleration = dataset["acceleration"];
  ARROW_RETURN_NOT_OK(AllowOnly(acceleration["refresh_cron"], "", "use refresh_check_interval"));
  ARROW_RETURN_NOT_OK(AllowOnly(
      acceleration["on_zero_results"], "return_empty",
      "a query sees only the loaded rows, so remove this, or read the files in place instead"));
  if (!spec.load.read_only_reason.empty()) return arrow::Status::OK();
  return RefuseLastingWrites(acceleration, spec.refresh);
}

arrow::Status RefuseViewSettings(const Setting& view) {
  ARROW_ASSIGN_OR_RAISE(const auto columns, ParseColumnSpecs(view["columns"]));
  if (!columns.empty())
    return view["columns"].Error("a view's columns cannot be declared; cast them in its sql");
  const Setting& acceleration = view["acceleration"];
  ARROW_ASSIGN_OR_RAISE(const bool accelerated, acceleration["enabled"].Bool(true));
  if (!accelerated) return arrow::Status::OK();
  constexpr std::string_view kAdvice =
      "each query computes a view anew, so choose its rows in its sql";
  for (const std::string& key :
       SplitWords("refresh_sql refresh_data_window retention_period retention_sql on_conflict")) {
    if (acceleration[key].present()) return acceleration[key].Error(kAdvice);
  }
  return AllowOnly(acceleration["refresh_mode"], "full", kAdvice);
}

}  // namespace hayfork
