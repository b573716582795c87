#include <algorithm>
#include <filesystem>
#include <set>

#include <arrow/table.h>
#include <fmt/ranges.h>

#include "engine/internals.h"
#include "property/scenario.h"
#include "property/twin_tables.h"
#include "sql/engine.h"
#include "support/temporary_folder.h"
#include "support/write_parquet.h"

namespace hayfork::property {
namespace {

bool HasType(const Shape& shape, const std::set<std::string>& types) {
  return std::ranges::any_of(
      shape.columns, [&](const Column& column) { return types.contains(column.type->name); });
}

class FilesScenario final : public TwinTables {
 public:
  using TwinTables::TwinTables;

 private:
  arrow::Status Create() override {
    // Parquet has no such types.
    while (HasType(shape_, {"INTERVAL", "TIMESTAMP_S"})) shape_ = Shape::Draw(random_);
    names_.clear();
    for (const Column& column : shape_.columns) names_.push_back(column.name);
    shape_.options.primary_key.clear();
    table_ = Quoted(folder_.path() + "/t/");

    ARROW_RETURN_NOT_OK(model_.oracle().Ask("CREATE TABLE t (" + shape_.ColumnDefinitions() + ")"));
    for (int number : {0, 2, 4}) ARROW_RETURN_NOT_OK(WriteFile(number));
    ARROW_RETURN_NOT_OK(FilesChanged());
    for (IndexOptions& index : shape_.options.indexes) ARROW_RETURN_NOT_OK(AddIndex(index));
    return CompareTables();
  }

  arrow::Status Step() override {
    const int choice = random_.Between(1, 100);
    if (choice <= 82) {
      coverage_.partly_indexed += !unindexed_.empty() && unindexed_.size() < files_.size() ? 1 : 0;
      return Query(choice <= 57 ? DrawCondition(random_, shape_) : DrawLookup(random_, shape_));
    }
    if (choice <= 91) {
      const int number = random_.Between(0, 5);
      ARROW_RETURN_NOT_OK(number > 0 && choice == 91 ? RemoveFile(number) : WriteFile(number));
      return FilesChanged();
    }
    if (choice <= 96) return UpdateIndexes();
    return choice <= 99 ? ChangeIndexes() : SetZone();
  }

  std::string PathOf(int number) const {
    return fmt::format("{}/t/{}.parquet", folder_.path(), number);
  }

  /// File 0 has the table's columns as they are. Another may lack one, or have a narrower `id`, and
  /// has them in the opposite order.
  arrow::Status WriteFile(int number) {
    files_.insert(number);
    std::vector<Row> rows = DrawRows(random_.Pick({1, 4, 12, 20}));
    std::vector<std::string> columns = names_;
    if (number > 0 && random_.Percent(40)) {
      const int lacking = random_.Between(1, static_cast<int>(names_.size()) - 1);
      for (Row& row : rows) row[lacking] = "NULL::" + shape_.columns[lacking].type->name;
      if (random_.Percent(50)) columns.erase(columns.begin() + lacking);
      columns[0] = fmt::format("id::{} AS id", random_.Pick({"UTINYINT", "SMALLINT", "INTEGER"}));
      std::ranges::reverse(columns);
    }
    const std::string query = fmt::format("SELECT {} FROM ({}) v({})", fmt::join(columns, ", "),
                                          ValuesSql(rows), fmt::join(names_, ", "));
    ARROW_RETURN_NOT_OK(
        model_.oracle().Ask(fmt::format("CREATE OR REPLACE TABLE file{} AS FROM ({}) v({})", number,
                                        ValuesSql(rows), fmt::join(names_, ", "))));
    unindexed_.insert(number);
    const bool duck_changes_a_type =
        HasType(shape_, {"HUGEINT", "UHUGEINT", "TIMETZ", "BIT", "BIGNUM"});
    return duck_changes_a_type || random_.Percent(60) ? WriteWithArrow(query, PathOf(number))
                                                      : WriteWithDuckDb(query, PathOf(number));
  }

  arrow::Status WriteWithArrow(const std::string& query, const std::string& path) {
    const ParquetShape shape{.group_rows = random_.Pick({3, 7, 100}),
                             .page_rows = random_.Pick({1, 2, 5, 100}),
                             .dictionary = random_.Percent(50),
                             .v2_pages = random_.Percent(50)};
    script_ += fmt::format("COPY ({}) TO {}; -- by Arrow, in row groups of {} and pages of {}\n",
                           query, Quoted(path), shape.group_rows, shape.page_rows);
    ++coverage_.files_by_writer["Arrow"];
    ARROW_RETURN_NOT_OK(session_.Sql("CREATE OR REPLACE TABLE staged AS " + query));
    const auto catalog = Internals::EngineOf(database_)->catalog.Pin();
    ARROW_ASSIGN_OR_RAISE(const CatalogEntry* staged, catalog->GetTable({.name = "staged"}));
    ARROW_ASSIGN_OR_RAISE(const auto rows, StoredRows(staged->shared_table()));
    return WriteParquet(*rows, path, shape);
  }

  arrow::Status WriteWithDuckDb(const std::string& query, const std::string& path) {
    // Under V2, DuckDB gives far-apart 32-bit values deltas of 33 bits, which Parquet forbids.
    const bool far_apart =
        std::any_of(shape_.columns.begin() + 1, shape_.columns.end(), [](auto& column) {
          return column.type->name == "DATE" || column.type->name.ends_with("INTEGER");
        });
    const std::string sql = fmt::format("COPY ({}) TO {} (PARQUET_VERSION {})", query, Quoted(path),
                                        far_apart || random_.Percent(50) ? "V1" : "V2");
    script_ += sql + ";\n";
    ++coverage_.files_by_writer["DuckDB"];
    std::filesystem::create_directories(folder_.path() + "/t");
    return model_.oracle().Ask(sql).status();
  }

  arrow::Status RemoveFile(int number) {
    script_ += fmt::format("-- {} is removed\n", PathOf(number));
    std::filesystem::remove(PathOf(number));
    files_.erase(number);
    unindexed_.erase(number);
    return arrow::Status::OK();
  }

  arrow::Status FilesChanged() {
    ARROW_RETURN_NOT_OK(model_.oracle().Ask("DELETE FROM t"));
    for (int number : files_) {
      ARROW_RETURN_NOT_OK(model_.oracle().Ask(fmt::format("INSERT INTO t FROM file{}", number)));
    }
    return CompareTables();
  }

  arrow::Status AddIndex(IndexOptions& index) {
    index.unique = false;
    ARROW_RETURN_NOT_OK(Ours(fmt::format("SET fragment_rows = {}", random_.Pick({1, 2, 3, 100}))));
    unindexed_.clear();
    return Ours(AddIndexSql(index, table_)).status();
  }

  arrow::Status UpdateIndexes() {
    ARROW_RETURN_NOT_OK(Ours(fmt::format("ALTER TABLE {} UPDATE INDEXES", table_)));
    unindexed_.clear();
    return Ours(fmt::format("ALTER TABLE {} VERIFY INDEXES", table_)).status();
  }

  arrow::Status ChangeIndexes() {
    std::vector<IndexOptions>& indexes = shape_.options.indexes;
    if (indexes.size() < 2 || random_.Percent(60)) {
      return AddIndex(indexes.emplace_back(shape_.DrawIndex(random_)));
    }
    const auto index = indexes.begin() + random_.Between(0, static_cast<int>(indexes.size()) - 1);
    ARROW_RETURN_NOT_OK(Ours(fmt::format("ALTER TABLE {} DROP INDEX {}", table_, index->name)));
    indexes.erase(index);
    return arrow::Status::OK();
  }

  const TemporaryFolder folder_;
  /// By number. The model has a table of each one's rows.
  std::set<int> files_;
  std::set<int> unindexed_;
};

}  // namespace

arrow::Status RunFilesScenario(uint64_t seed, Coverage& coverage) {
  return TwinTables::Run<FilesScenario>(seed, coverage);
}

}  // namespace hayfork::property
