#include <algorithm>

#include <arrow/table.h>
#include <fmt/ranges.h>

#include "core/base/error.h"
#include "core/table/definition.h"
#include "property/encodings.h"
#include "property/scenario.h"
#include "property/twin_tables.h"

namespace hayfork::property {
namespace {

template <Store kStore>
class TableScenario final : public TwinTables {
 public:
  using TwinTables::TwinTables;

 private:
  arrow::Status Step() override {
    const int choice = random_.Between(1, 100);
    if (choice <= 55) return Query(DrawCondition(random_, shape_));
    if (choice <= 78) return Query(DrawLookup(random_, shape_));
    if (choice <= 88) return Insert();
    if (choice <= 94) return UpdateOrDelete();
    if (choice <= 95) return Ours("ALTER TABLE t COMPACT").status();
    return choice <= 99 ? ChangeIndexes() : SetZone();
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

  arrow::Status Create() override {
    if (kStore == Store::kRow) shape_.MakeRowTable(random_);
    ARROW_ASSIGN_OR_RAISE(const std::vector<Row> rows, FillModel());
    const TableOptions& options = shape_.options;
    std::string elements = shape_.ColumnDefinitions();
    if (!options.primary_key.empty()) {
      elements += fmt::format(", PRIMARY KEY ({})", fmt::join(options.primary_key, ", "));
    }
    ARROW_RETURN_NOT_OK(
        Ours(fmt::format("CREATE TABLE t ({}) WITH (STORE = {}, FRAGMENT_ROWS = {})", elements,
                         StoreName(kStore), *options.fragment_rows)));
    for (const IndexOptions& index : options.indexes) ARROW_RETURN_NOT_OK(Ours(AddIndexSql(index)));
    if (rows.empty()) return arrow::Status::OK();
    ARROW_RETURN_NOT_OK(Ours("INSERT INTO t " + ValuesSql(rows)));
    if (kStore == Store::kMemory && random_.Percent(40)) ARROW_RETURN_NOT_OK(RegisterAgain());
    if (kStore != Store::kMemory && random_.Percent(60))
      ARROW_RETURN_NOT_OK(Ours("ALTER TABLE t COMPACT"));
    return CompareTables();
  }

  arrow::Status RegisterAgain() {
    // A HUGEINT comes back from Arrow as a DECIMAL(38, 0), so the model would be of another table.
    const auto is_huge = [](const Column& column) { return column.type->name == "HUGEINT"; };
    if (std::ranges::any_of(shape_.columns, is_huge)) return arrow::Status::OK();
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
      // DuckDB leaves '1 day' in place of '24 hours', which it takes for the same.
      if (shape_.columns[column].type->name == "INTERVAL") return arrow::Status::OK();
      sql = fmt::format("UPDATE t SET {} = {} WHERE {}", names_[column], value, where.sql);
    }
    return Write(sql, where.parameters, model_.Write({sql}, where.parameters));
  }

  arrow::Status ChangeIndexes() {
    std::vector<IndexOptions>& indexes = shape_.options.indexes;
    if (kStore == Store::kRow) {
      const IndexOptions filter = shape_.PrefixFilter(
          random_.Between(1, static_cast<int>(shape_.options.primary_key.size())));
      if (std::erase_if(indexes, [&](const auto& each) { return each.name == filter.name; }) > 0) {
        return Ours("ALTER TABLE t DROP INDEX " + filter.name).status();
      }
      return Ours(AddIndexSql(indexes.emplace_back(filter))).status();
    }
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
};

}  // namespace

arrow::Status RunMemoryScenario(uint64_t seed, Coverage& coverage) {
  return TwinTables::Run<TableScenario<Store::kMemory>>(seed, coverage);
}

arrow::Status RunColumnScenario(uint64_t seed, Coverage& coverage) {
  return TwinTables::Run<TableScenario<Store::kColumn>>(seed, coverage);
}

arrow::Status RunRowScenario(uint64_t seed, Coverage& coverage) {
  return TwinTables::Run<TableScenario<Store::kRow>>(seed, coverage);
}

}  // namespace hayfork::property
