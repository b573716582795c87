// Counts how often DuckDB binds a lookup, which no answer shows.

#include <arrow/scalar.h>
#include <fmt/format.h>

#include "engine/internals.h"
#include "hayfork/database.h"
#include "sql/engine.h"
#include "support/arrow_data.h"

namespace hayfork {
namespace {

class LookupReuseTest : public testing::Test {
 protected:
  void SetUp() override {
    Must(session_.Sql("SET hash_index_min_rows = 0"));
    Must(session_.Sql(
        "CREATE TABLE t AS SELECT i AS id, i::INT AS n, 'U' || i AS email, '10.0.0.' || i AS host, "
        "DATE '1970-01-01' + i::INT AS day, i::DECIMAL(9, 2) AS total, i::DOUBLE AS weight "
        "FROM range(200) r(i)"));
    for (const char* field : {"id", "n", "lower(email)", "ip(host)", "total", "weight"}) {
      Must(session_.Sql(fmt::format("ALTER TABLE t ADD INDEX USING hash ON ({})", field)));
    }
    Must(session_.Sql("ALTER TABLE t ADD INDEX USING sorted ON (day, id)"));
  }

  /// Expects that `condition` finds row i by `parameter(i)` for several i, with one binding.
  void ExpectOneBinding(std::string_view condition, const auto& parameter) {
    SCOPED_TRACE(condition);
    const std::string sql = fmt::format("SELECT o.id FROM t o WHERE {}", condition);
    for (const int i : {3, 20, 199}) {
      QueryResult result = Must(session_.Sql(sql, {Value(parameter(i))}));
      EXPECT_EQ(result.stats().lane, Lane::kLookup);
      const auto batch = Must(result.NextBatch());
      ASSERT_NE(batch, nullptr);
      EXPECT_TRUE(batch->column(0)->Equals(ArrayOf(arrow::int64(), fmt::format("[{}]", i))));
    }
    LookupText text;
    ASSERT_TRUE(text.Read(sql));
    EXPECT_EQ(Internals::EngineOf(database_)->lookups.Find(text.shape, /*guest=*/false).size(), 1U);
  }

  Database database_ = Must(Database::Open());
  Session session_ = database_.Connect();
};

TEST_F(LookupReuseTest, OneBindingServesEveryInteger) {
  for (const char* condition :
       {"id = ?", "n = $1", "? = n", "id IN (?, -1)", "id = ?::INT", "n = CAST(? AS BIGINT)",
        "total = ?", "id = $1 AND $1 BETWEEN n AND id", "id = ANY([?])", "id = $1 LIMIT $1",
        "(day, id) >= (DATE '1970-01-01', 0) AND id = ?", "(n, id) = ($1, $1)"}) {
    ExpectOneBinding(condition, [](int i) { return int64_t{i}; });
  }
}

TEST_F(LookupReuseTest, OneBindingServesEveryValueOfOtherTypes) {
  using ScalarPtr = std::shared_ptr<arrow::Scalar>;
  const auto day = [](int i) -> ScalarPtr { return std::make_shared<arrow::Date32Scalar>(i); };
  ExpectOneBinding("day = ?", day);
  ExpectOneBinding("(day, id) > (?, -1) ORDER BY day, id LIMIT 1", day);
  const auto email = [](int i) { return fmt::format("u{}", i); };
  ExpectOneBinding("lower(email) = ?", email);
  ExpectOneBinding("lower(email) = lower(?)", [](int i) { return fmt::format("U{}", i); });
  ExpectOneBinding("lower(email) = $1 AND lower(email) LIKE $1 || '%' AND email NOT LIKE $1",
                   email);
  ExpectOneBinding("ip(host) = ip(?)", [](int i) { return fmt::format("::ffff:10.0.0.{}", i); });
  ExpectOneBinding("weight = ?", [](int i) { return static_cast<double>(i); });
  ExpectOneBinding("total = ?", [](int i) -> ScalarPtr {
    return std::make_shared<arrow::Decimal128Scalar>(i, arrow::decimal128(i < 10 ? 1 : 3, 0));
  });
  ExpectOneBinding("id = ANY(?)", [](int i) -> ScalarPtr {
    return std::make_shared<arrow::ListScalar>(ArrayOf(arrow::int64(), fmt::format("[{}]", i)));
  });
}

}  // namespace
}  // namespace hayfork
