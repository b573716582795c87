#include "property/scenario.h"

#include <algorithm>

#include <arrow/table.h>
#include <fmt/ranges.h>

#include "base/error.h"
#include "base/hash.h"
#include "property/encodings.h"
#include "property/model.h"
#include "support/answer.h"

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

arrow::Status CompareRows(std::vector<std::string> ours, const std::vector<std::string>& expected) {
  std::ranges::sort(ours);
  if (ours == expected) return arrow::Status::OK();
  std::vector<std::string> missing;
  std::vector<std::string> extra;
  std::ranges::set_difference(expected, ours, std::back_inserter(missing));
  std::ranges::set_difference(ours, expected, std::back_inserter(extra));
  return Invalid("missing rows: {}\nextra rows: {}", missing, extra);
}

class Scenario {
 public:
  Scenario(Random& random, Database database, Coverage& coverage)
      : random_(random),
        database_(std::move(database)),
        session_(database_.Connect()),
        shape_(Shape::Draw(random)),
        model_(shape_),
        coverage_(coverage) {
    for (const Column& column : shape_.columns) names_.push_back(column.name);
  }

  arrow::Status Run() {
    if (random_.Percent(90)) ARROW_RETURN_NOT_OK(Ours("SET force_indexes = true"));
    ARROW_RETURN_NOT_OK(SetZone());
    ARROW_RETURN_NOT_OK(Create());
    for (int step = 0; step < kSteps; ++step) ARROW_RETURN_NOT_OK(Step());
    return arrow::Status::OK();
  }

  /// Every statement that shaped the table or the session, and the last query.
  std::string Script() const { return script_ + last_query_; }

 private:
  arrow::Status Step() {
    const int choice = random_.Between(1, 100);
    if (choice <= 55) return Query(DrawCondition(random_, shape_));
    if (choice <= 78) return Query(DrawLookup(random_, shape_));
    if (choice <= 88) return Insert();
    if (choice <= 95) return UpdateOrDelete();
    return choice <= 99 ? ChangeIndexes() : SetZone();
  }

  arrow::Result<Answer> Ours(const std::string& sql, std::span<const Value> parameters = {}) {
    std::vector<std::string> literals;
    for (const Value& value : parameters) literals.push_back(Literal(value));
    const std::string line = literals.empty() ? sql + ";\n"
                                              : fmt::format("PREPARE p AS {};\nEXECUTE p({});\n",
                                                            sql, fmt::join(literals, ", "));
    arrow::Result<Answer> answer = Ask(session_, sql, parameters);
    // A script stops at an error, so a refused write is kept only while it is the last statement.
    last_query_ = line;
    if (answer.ok() && !sql.starts_with("SELECT")) script_ += std::exchange(last_query_, "");
    return answer;
  }

  arrow::Status SetZone() {
    const std::string sql = fmt::format(
        "SET TimeZone = '{}'",
        random_.Pick({"UTC", "UTC", "America/New_York", "Pacific/Apia", "Asia/Kathmandu"}));
    ARROW_RETURN_NOT_OK(Ours(sql));
    return model_.oracle().Ask(sql).status();
  }

  std::vector<Row> DrawRows(int count) {
    std::vector<Row> rows(count);
    for (Row& row : rows) row = shape_.DrawRow(random_);
    return rows;
  }

  // The first rows that keep the keys: a run of rows that breaks one is left out.
  arrow::Result<std::vector<Row>> FillModel() {
    ARROW_RETURN_NOT_OK(model_.oracle().Ask("CREATE TABLE t (" + shape_.ColumnDefinitions() + ")"));
    std::vector<Row> kept;
    for (int size : {12, 8, 4, 4, 2, 2, 1, 1, 1}) {
      const std::vector<Row> rows = DrawRows(size);
      ARROW_ASSIGN_OR_RAISE(auto count, model_.Write({"INSERT INTO t " + ValuesSql(rows)}));
      if (count) kept.insert(kept.end(), rows.begin(), rows.end());
    }
    return kept;
  }

  arrow::Status Create() {
    ARROW_ASSIGN_OR_RAISE(const std::vector<Row> rows, FillModel());
    const TableOptions& options = shape_.options;
    std::string elements = shape_.ColumnDefinitions();
    if (!options.primary_key.empty()) {
      elements += fmt::format(", PRIMARY KEY ({})", fmt::join(options.primary_key, ", "));
    }
    ARROW_RETURN_NOT_OK(Ours(fmt::format("CREATE TABLE t ({}) WITH (FRAGMENT_ROWS = {})", elements,
                                         *options.fragment_rows)));
    for (const IndexOptions& index : options.indexes) ARROW_RETURN_NOT_OK(Ours(AddIndexSql(index)));
    if (rows.empty()) return arrow::Status::OK();
    ARROW_RETURN_NOT_OK(Ours("INSERT INTO t " + ValuesSql(rows)));
    if (random_.Percent(40)) ARROW_RETURN_NOT_OK(RegisterAgain());
    return CompareTables();
  }

  arrow::Status RegisterAgain() {
    ARROW_ASSIGN_OR_RAISE(QueryResult result, session_.Sql("SELECT * FROM t"));
    ARROW_ASSIGN_OR_RAISE(auto plain, result.ToArrow());
    if (!plain->ValidateFull().ok()) return arrow::Status::OK();  // a HUGEINT of 39 digits
    ARROW_ASSIGN_OR_RAISE(auto table, Reencode(random_, *plain));
    std::vector<std::string> types;
    for (const auto& column : table->columns()) types.push_back(column->type()->ToString());
    script_ += fmt::format("-- t is registered again, from slices of {}\n", fmt::join(types, ", "));
    ++coverage_.registered_tables;
    ARROW_RETURN_NOT_OK(session_.Sql("DROP TABLE t"));
    return database_.Register("t", *table, shape_.options);
  }

  arrow::Status CompareTables() {
    ARROW_ASSIGN_OR_RAISE(auto expected, model_.Select(names_, {.sql = "true"}));
    ARROW_ASSIGN_OR_RAISE(Answer answer, Ask(session_, "SELECT * FROM t"));
    return At("the whole table", CompareRows(answer.rows, expected));
  }

  arrow::Status Query(const Condition& where) {
    std::vector<std::string> columns = names_;
    const bool star = random_.Percent(60);
    if (!star) columns = {random_.Pick(names_), "id"};
    const std::string list = star ? "*" : fmt::format("{}", fmt::join(columns, ", "));
    const std::string sql = fmt::format("SELECT {} FROM t WHERE {}", list, where.sql);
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

    // The subquery keeps it out of the lookup lane.
    const std::string unfiltered = fmt::format("SELECT {} FROM (FROM t) LIMIT 0", list);
    ARROW_ASSIGN_OR_RAISE(const Answer other, Ask(session_, unfiltered));
    if (other.schema->Equals(*answer->schema)) return arrow::Status::OK();
    return Invalid("the lanes' schemas differ:\n{}\nand\n{}", answer->schema->ToString(),
                   other.schema->ToString());
  }

  void Count(const Answer& answer) {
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

  // Hayfork must refuse the write exactly when the model does, and then hold the same rows.
  arrow::Status Write(const std::string& sql, std::span<const Value> parameters,
                      const Model::Outcome& outcome, bool compare_count = true) {
    const auto answer = Ours(sql, parameters);
    ARROW_ASSIGN_OR_RAISE(const auto count, At("DuckDB", outcome));
    ++(count ? coverage_.writes : coverage_.refused_writes);
    if (!count && answer.ok()) return Invalid("the write breaks a key, but was not refused");
    if (count) ARROW_RETURN_NOT_OK(answer);
    if (count && compare_count && answer->rows_changed != *count) {
      return Invalid("{} rows changed, not {}", answer->rows_changed, *count);
    }
    return CompareTables();
  }

  arrow::Status Insert() {
    const std::vector<Row> rows = DrawRows(random_.Pick({1, 1, 2, 3, 6}));
    const std::string tail = " INTO t " + ValuesSql(rows);
    if (shape_.options.primary_key.empty() || random_.Percent(50)) {
      return Write("INSERT" + tail, {}, model_.Write({"INSERT" + tail}));
    }
    return Write(random_.Pick({"UPSERT", "REPLACE"}) + tail, {}, model_.Replace(rows), false);
  }

  arrow::Status UpdateOrDelete() {
    Condition where =
        random_.Percent(50) ? DrawLookup(random_, shape_) : DrawCondition(random_, shape_);
    if (model_.MayFail(where)) return arrow::Status::OK();
    std::string sql = fmt::format("DELETE FROM t WHERE id % 2 = 0 AND ({})", where.sql);
    if (random_.Percent(60)) {
      const int column = random_.Between(0, static_cast<int>(names_.size()) - 1);
      const std::string value = column == 0 ? "id + 1" : shape_.DrawRow(random_)[column];
      sql = fmt::format("UPDATE t SET {} = {} WHERE {}", names_[column], value, where.sql);
    }
    return Write(sql, where.parameters, model_.Write({sql}, where.parameters));
  }

  arrow::Status ChangeIndexes() {
    std::vector<IndexOptions>& indexes = shape_.options.indexes;
    if (!indexes.empty() && random_.Percent(40)) {
      const auto index = indexes.begin() + random_.Between(0, static_cast<int>(indexes.size()) - 1);
      ARROW_RETURN_NOT_OK(Ours("ALTER TABLE t DROP INDEX " + index->name));
      indexes.erase(index);
      return arrow::Status::OK();
    }
    indexes.push_back(shape_.DrawIndex(random_));
    const std::string sql = AddIndexSql(indexes.back());
    ARROW_ASSIGN_OR_RAISE(bool keys_hold, model_.KeysHold());
    if (!keys_hold) indexes.pop_back();
    return Write(sql, {}, keys_hold ? std::optional<int64_t>(0) : std::nullopt);
  }

  Random& random_;
  Database database_;
  Session session_;
  Shape shape_;
  Model model_;
  Coverage& coverage_;
  std::vector<std::string> names_;
  std::string script_;
  std::string last_query_;
};

}  // namespace

arrow::Status RunScenario(uint64_t seed, Coverage& coverage) {
  Random random(seed);
  std::optional<ScopedConstantHash> constant_hash;
  if (random.Percent(10)) constant_hash.emplace();
  ARROW_ASSIGN_OR_RAISE(Database database, Database::Open());
  Scenario scenario(random, std::move(database), coverage);
  arrow::Status status = scenario.Run();
  if (status.ok()) return status;
  return Invalid("{}\n\n{}{}", status.message(), constant_hash ? "-- every hash is 0\n" : "",
                 scenario.Script());
}

}  // namespace hayfork::property
