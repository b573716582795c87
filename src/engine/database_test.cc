#include "hayfork/database.h"

#include <arrow/extension/bool8.h>
#include <arrow/extension_type.h>
#include <fmt/format.h>

#include "engine/internals.h"
#include "format/value_formatter.h"
#include "sql/keywords.h"
#include "support/arrow_data.h"

namespace hayfork {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class DatabaseTest : public testing::Test {
 protected:
  arrow::Status Register(const std::string& name, const std::shared_ptr<arrow::RecordBatch>& batch,
                         const TableOptions& options = {}) {
    return database_.Register(name, *Must(arrow::Table::FromRecordBatches({batch})), options);
  }

  /// The first column, as SQL prints it.
  std::vector<std::string> Texts(QueryResult result) {
    std::vector<std::string> texts;
    while (const auto batch = Must(result.NextBatch())) {
      const auto rendered = Must(BatchAsText(*batch, Internals::ZoneLookupOf(session_)));
      for (const auto text : static_cast<const arrow::StringArray&>(*rendered->column(0))) {
        texts.emplace_back(text.value_or("NULL"));
      }
    }
    return texts;
  }
  std::vector<std::string> Texts(const std::string& sql) { return Texts(Must(session_.Sql(sql))); }

  Database database_ = Must(Database::Open());
  Session session_ = database_.Connect();
};

TEST_F(DatabaseTest, RunningOutOfMemoryIsAnError) {
  struct Starved final : arrow::RecordBatchReader {
    std::shared_ptr<arrow::Schema> schema() const override {
      return arrow::schema({arrow::field("x", arrow::int32())});
    }
    arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>*) override {
      throw std::bad_alloc();
    }
  } rows;
  EXPECT_TRUE(database_.Register("t", rows).IsOutOfMemory());
  Must(session_.Sql("CREATE TABLE t (x INT)"));  // The name and its turn are free.
}

TEST_F(DatabaseTest, RegisteringCopiesNothing) {
  const auto texts = ArrayOf(arrow::large_utf8(), R"(["first", "second"])");
  Must(Register("t", BatchOf({{"id", ArrayOf(arrow::int64(), "[1, 2]")}, {"s", texts}}),
                {.primary_key = {"id"}}));
  QueryResult result = Must(session_.Sql("SELECT s FROM t WHERE id = ?", {2}));
  ASSERT_TRUE(Must(result.NextRow()));
  EXPECT_EQ(static_cast<const void*>(Must(result.GetString(0)).begin()),
            texts->data()->buffers[2]->data() + 5);
}

TEST_F(DatabaseTest, EveryArrowTypeKeepsItsValuesInBothLanes) {
  using arrow::TimeUnit;
  const auto coded = arrow::dictionary(arrow::int8(), arrow::utf8());
  struct Case {
    std::shared_ptr<arrow::Array> values;
    std::string printed;
  };
  const auto of = [](const std::shared_ptr<arrow::DataType>& type, const std::string& json) {
    return ArrayOf(type, fmt::format("[{0}, null, {0}]", json));
  };
  const Case cases[] = {
      {of(arrow::null(), "null"), "NULL"},
      {of(arrow::float16(), "1.5"), "1.5"},
      {of(arrow::decimal32(5, 2), R"("-1.50")"), "-1.50"},
      {of(arrow::decimal256(20, 2), R"("-1.50")"), "-1.50"},
      {of(arrow::decimal256(76, 2), R"("-1.50")"), "-1.50"},
      {of(arrow::date64(), "86400000"), "1970-01-02"},
      {of(arrow::time32(TimeUnit::MILLI), "1500"), "00:00:01.5"},
      {of(arrow::timestamp(TimeUnit::SECOND, "Asia/Tokyo"), "60"), "1970-01-01 00:01:00+00"},
      {of(arrow::duration(TimeUnit::NANO), "1500000000"), "00:00:01.5"},
      {of(arrow::month_interval(), "14"), "1 year 2 months"},
      {of(arrow::day_time_interval(), "[1, 500]"), "1 day 00:00:00.5"},
      {of(arrow::binary_view(), R"("ab")"), "ab"},
      {of(arrow::fixed_size_binary(2), R"("ab")"), "ab"},
      {of(coded, R"("yak")"), "yak"},
      {of(arrow::dictionary(arrow::int8(), arrow::int64()), "7"), "7"},
      {of(arrow::large_list(arrow::utf8_view()), R"(["a", null])"), "[a, NULL]"},
      {of(arrow::list_view(arrow::int8()), "[1, 2]"), "[1, 2]"},
      {of(arrow::fixed_size_list(arrow::float16(), 2), "[1, 2]"), "[1.0, 2.0]"},
      {of(arrow::struct_({field("a", coded), field("b", arrow::list(arrow::boolean()))}),
          R"(["x", [true]])"),
       "{'a': x, 'b': [true]}"},
      {of(arrow::map(arrow::large_utf8(), arrow::int8()), R"([["k", 1]])"), "{k=1}"},
      {of(arrow::sparse_union({field("a", arrow::int8()), field("b", arrow::large_utf8())}),
          R"([1, "x"])"),
       "x"},
      {arrow::ExtensionType::WrapArray(arrow::extension::bool8(), of(arrow::int8(), "2")), "true"},
      {Must(arrow::RunEndEncodedArray::Make(3, ArrayOf(arrow::int32(), "[1, 2, 3]"),
                                            of(arrow::int64(), "7"))),
       "7"}};
  for (const auto& [values, printed] : cases) {
    SCOPED_TRACE(values->type()->ToString());
    Must(session_.Sql("DROP TABLE IF EXISTS t"));
    Must(Register("t",
                  BatchOf({{"x", values}, {"id", ArrayOf(arrow::int8(), "[0, 1, 2]")}})->Slice(1),
                  {.primary_key = {"id"}}));
    Must(session_.Sql("INSERT INTO t SELECT x, 3 FROM t WHERE id = 2"));
    EXPECT_THAT(Texts("SELECT x FROM t"), ElementsAre("NULL", printed, printed));
    QueryResult quick = Must(session_.Sql("SELECT x FROM t WHERE id IN (1, 2, 3)"));
    EXPECT_EQ(quick.stats().lane, Lane::kLookup);
    const auto found = Must(quick.ToArrow());
    Must(found->ValidateFull());
    EXPECT_TRUE(found->schema()->Equals(*Must(session_.Sql("SELECT x FROM t")).schema(), true));
    EXPECT_THAT(Texts("SELECT x FROM t WHERE id IN (1, 2, 3)"),
                ElementsAre("NULL", printed, printed));
  }
}

TEST_F(DatabaseTest, BrokenArrowDataIsRefused) {
  const auto bytes = Must(arrow::MakeArrayFromScalar(arrow::BinaryScalar("ab\xE2"), 1));
  EXPECT_THAT(ErrorOf(Register("t", BatchOf({{"s", Must(bytes->View(arrow::utf8()))}}))),
              HasSubstr(R"(table "t": column "s": Invalid UTF8)"));
  EXPECT_THAT(Texts("SHOW TABLES"), ElementsAre());
}

TEST_F(DatabaseTest, GettersReadBothLanesAlike) {
  Must(session_.Sql(
      "CREATE TABLE t (id INT PRIMARY KEY, b BOOL, f FLOAT, d DECIMAL(9,2), s TEXT, day DATE)"));
  Must(session_.Sql("INSERT INTO t VALUES (?, ?, ?, ?, ?, ?)",
                    {-1, true, 0.5, "1.25", nullptr, std::make_shared<arrow::Date32Scalar>(3)}));
  for (const char* sql : {"SELECT * FROM t WHERE id = -1", "SELECT * FROM t"}) {
    QueryResult result = Must(session_.Sql(sql));
    EXPECT_THAT(ErrorOf(result.GetInt64(0)), HasSubstr("call NextRow"));
    ASSERT_TRUE(Must(result.NextRow()));
    EXPECT_EQ(Must(result.GetInt64(0)), -1);
    EXPECT_TRUE(Must(result.GetBool(1)));
    EXPECT_EQ(Must(result.GetDouble(2)), 0.5);
    EXPECT_EQ(Must(result.GetDecimal(3)), arrow::Decimal128(125));
    EXPECT_TRUE(Must(result.IsNull(4)));
    EXPECT_EQ(Must(result.GetScalar(5))->ToString(), "1970-01-04");
    EXPECT_THAT(ErrorOf(result.GetString(4)), HasSubstr("is NULL"));
    EXPECT_THAT(ErrorOf(result.GetString(0)), HasSubstr("INTEGER"));
    EXPECT_THAT(ErrorOf(result.GetBool(6)), HasSubstr("no column 6"));
    EXPECT_FALSE(Must(result.NextRow()));
  }
}

TEST_F(DatabaseTest, AResultKeepsItsSnapshotAndOutlivesTheDatabase) {
  Must(session_.Sql("CREATE TABLE t AS FROM range(100000) AS r(id)"));
  Must(session_.Sql("CREATE INDEX ON t (id)"));
  QueryResult scan = Must(session_.Sql("FROM t"));
  QueryResult lookup = Must(session_.Sql("SELECT id FROM t WHERE id = 5"));
  EXPECT_EQ(Must(session_.Sql("DELETE FROM t")).rows_changed(), 100000);
  database_ = Must(Database::Open());
  session_ = database_.Connect();
  EXPECT_EQ(Must(scan.ToArrow())->num_rows(), 100000);
  EXPECT_THAT(Texts(std::move(lookup)), ElementsAre("5"));
}

TEST_F(DatabaseTest, APreparedStatementFollowsItsTable) {
  Must(session_.Sql("CREATE TABLE t AS SELECT 1 AS id, 'old' AS s"));
  Must(session_.Sql("CREATE INDEX ON t (id)"));
  PreparedStatement find = Must(session_.Prepare("SELECT s FROM t WHERE id = $key AND id <= $KEY"));
  EXPECT_THAT(find.parameter_names(), ElementsAre("key"));
  EXPECT_THAT(Texts(Must(find.Execute({1}))), ElementsAre("old"));
  Must(session_.Sql("CREATE OR REPLACE TABLE t AS SELECT 'new' AS s, 1 AS id"));
  EXPECT_THAT(Texts(Must(find.Execute({1}))), ElementsAre("new"));
  EXPECT_THAT(ErrorOf(find.Execute()), HasSubstr("1 parameters, but 0 values"));
  EXPECT_THAT(ErrorOf(session_.Prepare("SELECT FROM FROM")), HasSubstr("syntax error"));
}

TEST_F(DatabaseTest, TheLaneReadsEachKeywordAsDuckDbDoes) {
  const std::vector<std::string> keywords = Texts("SELECT keyword_name FROM duckdb_keywords()");
  arrow::FieldVector fields;
  for (const std::string& word : keywords) fields.push_back(arrow::field(word, arrow::int8()));
  const arrow::ArrayVector sevens(fields.size(), ArrayOf(arrow::int8(), "[7]"));
  std::vector<std::string> open;
  std::ranges::copy_if(keywords, std::back_inserter(open), std::not_fn(IsReservedWord));
  Must(Register("t", arrow::RecordBatch::Make(arrow::schema(fields), 1, sevens),
                {.primary_key = {open[0]}}));
  const std::string sql = fmt::format("SELECT {} FROM t WHERE {} = 7", fmt::join(open, ", "),
                                      fmt::join(open, " = 7 AND "));
  QueryResult quick = Must(session_.Sql(sql));
  EXPECT_EQ(quick.stats().lane, Lane::kLookup);
  const std::string sums = fmt::format(R"(SELECT sum("{}") FROM t WHERE {} = 7)",
                                       fmt::join(keywords, R"("), sum(")"), open[0]);
  QueryResult named = Must(session_.Sql(sums));
  EXPECT_EQ(named.stats().lane, Lane::kLookup);
  Must(session_.Sql("SET lookup_lane = false"));
  EXPECT_TRUE(Must(quick.ToArrow())->Equals(*Must(Must(session_.Sql(sql)).ToArrow())));
  EXPECT_EQ(named.schema()->field_names(), Must(session_.Sql(sums)).schema()->field_names());
  for (const std::string& word :
       Texts("SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category = 'reserved'")) {
    EXPECT_TRUE(IsReservedWord(word)) << word;
  }
}

}  // namespace
}  // namespace hayfork
