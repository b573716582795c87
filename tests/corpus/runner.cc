#include "corpus/runner.h"

#include <algorithm>
#include <optional>

#include <arrow/type.h>
#include <fmt/ranges.h>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/predicate/sql_type.h"
#include "corpus/script_database.h"
#include "support/answer.h"

namespace hayfork::corpus {
namespace {

// Counts are summed over the statement's scans.
std::string Figure(const Answer& answer, const std::string& name) {
  std::map<std::string, int64_t> counts = {{"changed", answer.rows_changed}};
  std::set<std::string> indexes;
  for (const ScanStats& scan : answer.stats.scans) {
    counts["scans"] += 1;
    counts["fragments"] += scan.fragments;
    counts["fragments_read"] += scan.fragments_read;
    counts["rows"] += scan.rows;
    counts["rows_read"] += scan.rows_read;
    counts["requests"] += scan.requests;
    indexes.insert(scan.indexes.begin(), scan.indexes.end());
  }
  if (name == "lane") return answer.stats.lane == Lane::kLookup ? "lookup" : "sql";
  if (name == "indexes") {
    return indexes.empty() ? "none" : fmt::format("{}", fmt::join(indexes, "+"));
  }
  return std::to_string(counts[name]);
}

arrow::Status CheckWork(const Answer& answer, const WorkCheck& check) {
  const std::string actual = Figure(answer, check.figure);
  const bool holds = check.comparison == "="    ? actual == check.value
                     : check.comparison == "<=" ? std::stoll(actual) <= std::stoll(check.value)
                                                : std::stoll(actual) >= std::stoll(check.value);
  if (holds) return arrow::Status::OK();
  return Invalid("expected {}{}{}, but it is {}", check.figure, check.comparison, check.value,
                 actual);
}

arrow::Status CheckContains(const std::string& text, const std::vector<std::string>& pieces) {
  for (const std::string& piece : pieces) {
    if (text.find(piece) == std::string::npos) return Invalid("no \"{}\" in:\n{}", piece, text);
  }
  return arrow::Status::OK();
}

arrow::Status CheckRows(const Answer& answer, const Record& record,
                        const Configuration& configuration) {
  if (answer.schema->num_fields() == 0) return Invalid("the statement is not a query");
  std::vector<std::string> actual = answer.rows;
  std::vector<std::string> expected = record.expected;
  if (record.header) {
    std::vector<std::optional<std::string>> columns;
    for (const auto& field : answer.schema->fields()) {
      columns.emplace_back(field->name() + " " + SqlTypeName(*field->type()));
    }
    actual.insert(actual.begin(), JoinValues(columns));
  }
  if (record.any_order || configuration.rows != RowTables::kAsWritten) {
    std::ranges::sort(actual);
    std::ranges::sort(expected);
  }
  if (actual == expected) return arrow::Status::OK();
  return Invalid("expected:\n{}\nbut got:\n{}", fmt::join(expected, "\n"), fmt::join(actual, "\n"));
}

arrow::Status Check(const arrow::Result<Answer>& outcome, const Record& record,
                    const Script& script, const Configuration& configuration) {
  if (record.kind == Record::kError) {
    if (outcome.ok()) return Invalid("expected an error");
    return CheckContains(outcome.status().message(), record.expected);
  }
  ARROW_ASSIGN_OR_RAISE(const Answer answer, outcome);
  if (record.kind == Record::kRows) ARROW_RETURN_NOT_OK(CheckRows(answer, record, configuration));
  if (record.kind == Record::kContains) {
    const std::string text = fmt::format("{}", fmt::join(answer.rows, "\n"));
    ARROW_RETURN_NOT_OK(CheckContains(text, record.expected));
  }
  const bool check_all = configuration.is_default && script.work_at_defaults;
  for (const WorkCheck& check : record.work) {
    if (!check_all && configuration.ignored_figures.contains(check.figure)) continue;
    ARROW_RETURN_NOT_OK(CheckWork(answer, check));
  }
  for (const WorkCheck& check : configuration.always) ARROW_RETURN_NOT_OK(CheckWork(answer, check));
  return arrow::Status::OK();
}

}  // namespace

arrow::Result<std::vector<std::string>> RunScript(const Script& script,
                                                  const Configuration& configuration) {
  std::optional<ScopedConstantHash> constant_hash;
  if (configuration.constant_hash) constant_hash.emplace();
  ScriptDatabase database(configuration);
  ARROW_RETURN_NOT_OK(database.Open());

  std::vector<std::string> failures;
  for (const Record& record : script.records) {
    const arrow::Result<Answer> outcome = database.Ask(record.sql);
    const arrow::Status status = Check(outcome, record, script, configuration);
    if (status.ok()) continue;
    failures.push_back(fmt::format("{}: {}\n{}", record.place, record.sql, status.message()));
    if (record.kind == Record::kOk && !outcome.ok()) break;
  }
  return failures;
}

}  // namespace hayfork::corpus
