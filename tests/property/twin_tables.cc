#include "property/twin_tables.h"

#include <algorithm>
#include <utility>

#include <arrow/type.h>
#include <fmt/ranges.h>

#include "core/base/error.h"

namespace hayfork::property {
namespace {

constexpr int kSteps = 50;

std::string Literal(const Value& value) {
  const Value::Content& content = value.content();
  if (const auto* integer = std::get_if<int64_t>(&content)) {
    return fmt::format("'{}'::BIGINT", *integer);
  }
  if (const auto* real = std::get_if<double>(&content)) return fmt::format("'{}'::DOUBLE", *real);
  return Quoted(std::get<std::string>(content));
}

arrow::Status CompareRows(std::vector<std::string> ours, std::vector<std::string> expected) {
  std::ranges::sort(ours);
  std::ranges::sort(expected);
  if (ours == expected) return arrow::Status::OK();
  std::vector<std::string> missing;
  std::vector<std::string> extra;
  std::ranges::set_difference(expected, ours, std::back_inserter(missing));
  std::ranges::set_difference(ours, expected, std::back_inserter(extra));
  return Invalid("missing rows: {}\nextra rows: {}", missing, extra);
}

}  // namespace

TwinTables::TwinTables(Random& random, Database database, Coverage& coverage)
    : random_(random),
      database_(std::move(database)),
      session_(database_.Connect()),
      shape_(Shape::Draw(random)),
      model_(shape_),
      coverage_(coverage) {
  for (const Column& column : shape_.columns) names_.push_back(column.name);
}

arrow::Status TwinTables::RunSteps() {
  if (random_.Percent(90)) ARROW_RETURN_NOT_OK(Ours("SET force_indexes = true"));
  ARROW_RETURN_NOT_OK(SetZone());
  ARROW_RETURN_NOT_OK(Create());
  for (int step = 0; step < kSteps; ++step) ARROW_RETURN_NOT_OK(Step());
  return arrow::Status::OK();
}

arrow::Result<Answer> TwinTables::Ours(const std::string& sql, std::span<const Value> parameters) {
  std::vector<std::string> literals;
  for (const Value& value : parameters) literals.push_back(Literal(value));
  const std::string line = literals.empty() ? sql + ";\n"
                                            : fmt::format("PREPARE p AS {};\nEXECUTE p({});\n", sql,
                                                          fmt::join(literals, ", "));
  arrow::Result<Answer> answer = Ask(session_, sql, parameters);
  // A script stops at an error, so a refused write is kept only while it is the last statement.
  last_query_ = line;
  if (answer.ok() && !sql.starts_with("SELECT")) script_ += std::exchange(last_query_, "");
  return answer;
}

arrow::Status TwinTables::SetZone() {
  const std::string sql = fmt::format(
      "SET TimeZone = '{}'",
      random_.Pick({"UTC", "UTC", "America/New_York", "Pacific/Apia", "Asia/Kathmandu"}));
  ARROW_RETURN_NOT_OK(Ours(sql));
  return model_.oracle().Ask(sql).status();
}

std::vector<Row> TwinTables::DrawRows(int count) {
  std::vector<Row> rows(count);
  for (Row& row : rows) row = shape_.DrawRow(random_);
  return rows;
}

arrow::Status TwinTables::CompareTables() {
  ARROW_ASSIGN_OR_RAISE(auto expected, model_.Select(names_, {.sql = "true"}));
  ARROW_ASSIGN_OR_RAISE(Answer answer, Ask(session_, "SELECT * FROM " + table_));
  return At("the whole table", CompareRows(answer.rows, expected));
}

arrow::Status TwinTables::Query(const Condition& where) {
  std::vector<std::string> columns = names_;
  const bool star = random_.Percent(60);
  if (!star) columns = {random_.Pick(names_), "id"};
  const std::string list = star ? "*" : fmt::format("{}", fmt::join(columns, ", "));
  const std::string sql = fmt::format("SELECT {} FROM {} WHERE {}", list, table_, where.sql);
  const auto expected = model_.Select(columns, where);
  const auto answer = Ours(sql, where.parameters);
  ++coverage_.queries;
  if (!expected.ok() || (!answer.ok() && model_.MayFail(where))) {
    ++coverage_.unanswerable;
    return arrow::Status::OK();
  }
  ARROW_RETURN_NOT_OK(answer);
  ARROW_RETURN_NOT_OK(At(answer->stats.ToJson(), CompareRows(answer->rows, *expected)));
  Count(*answer);
  if (answer->stats.lane == Lane::kSql) return arrow::Status::OK();

  ARROW_RETURN_NOT_OK(CompareLanes(list, where));
  const char* function = random_.Pick({"count", "sum", "min", "max"});
  return CompareLanes(fmt::format("count(*), {}({})", function, random_.Pick(names_)), where);
}

arrow::Status TwinTables::CompareLanes(const std::string& list, const Condition& where) {
  const auto ask = [&](const std::string& source) {
    return Ours(fmt::format("SELECT {} FROM {} WHERE {}", list, source, where.sql),
                where.parameters);
  };
  // The subquery keeps it out of the lookup lane.
  const auto other = ask(fmt::format("(FROM {})", table_));
  const auto answer = ask(table_);
  if (!other.ok() || (answer.ok() ? answer->stats.lane == Lane::kSql : model_.MayFail(where)))
    return arrow::Status::OK();
  ARROW_RETURN_NOT_OK(answer);
  if (other->schema->Equals(*answer->schema)) return CompareRows(answer->rows, other->rows);
  return Invalid("the lanes' schemas differ:\n{}\nand\n{}", answer->schema->ToString(),
                 other->schema->ToString());
}

void TwinTables::Count(const Answer& answer) {
  coverage_.with_rows += answer.rows.empty() ? 0 : 1;
  coverage_.in_lookup_lane += answer.stats.lane == Lane::kLookup ? 1 : 0;
  for (const ScanStats& scan : answer.stats.scans) {
    if (scan.indexes.empty() || scan.rows_read >= scan.rows) continue;
    ++coverage_.pruned;
    if (answer.rows.empty()) continue;
    for (const IndexOptions& index : shape_.options.indexes) {
      coverage_.pruned_by_kind[index.kind] += std::ranges::count(scan.indexes, index.name);
    }
  }
}

}  // namespace hayfork::property
