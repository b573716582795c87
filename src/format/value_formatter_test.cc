// Compares SQL notation with DuckDB's own cast to VARCHAR and its to_json.

#include "format/value_formatter.h"

#include <bit>
#include <random>

#include <arrow/api.h>
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "core/base/names.h"
#include "engine/internals.h"
#include "format/json_text.h"
#include "hayfork/database.h"
#include "support/arrow_data.h"

namespace hayfork {
namespace {

/// Mends the two things that keep DuckDB's JSON from being strict: numbers that are not finite, and
/// decimals without a digit before the point.
std::string AsStrictJson(const std::string& json) {
  if (json.find_first_of("NI.") == std::string::npos) return json;
  std::string strict;
  bool in_string = false;
  for (size_t i = 0; i < json.size(); ++i) {
    const std::string_view rest = std::string_view(json).substr(i);
    if (in_string && json[i] == '\\') {
      strict += json[i++];
    } else if (json[i] == '"') {
      in_string = !in_string;
    } else if (!in_string && json[i] == '.' && (i == 0 || std::isdigit(json[i - 1]) == 0)) {
      strict += '0';
    }
    std::string_view name;
    for (const std::string_view each : {"NaN", "Infinity", "-Infinity"}) {
      if (!in_string && rest.starts_with(each)) name = each;
    }
    strict += name.empty() ? std::string(1, json[i]) : Quote(name, '"');
    if (!name.empty()) i += name.size() - 1;
  }
  return strict;
}

class ValueFormatterTest : public testing::Test {
 protected:
  /// Compares each of `values`, which are expressions over the rows of `from`.
  void Compare(const std::vector<std::string>& values, const std::string& from) {
    std::vector<std::string> columns;
    columns.reserve(values.size());
    for (const std::string& value : values) {
      columns.push_back(fmt::format("{0}, ({0})::VARCHAR, to_json({0})::VARCHAR", value));
    }
    QueryResult result =
        Must(session_.Sql(fmt::format("SELECT {} FROM {}", fmt::join(columns, ", "), from)));
    ZoneOffsets zones(Internals::ZoneLookupOf(session_));
    int64_t rows = 0;
    while (const auto batch = Must(result.NextBatch())) {
      ASSERT_TRUE(zones.Load(*batch).ok());
      rows += batch->num_rows();
      // A slice has offsets, which a batch from DuckDB lacks.
      for (const auto& slice : {batch->Slice(0, 1), batch->Slice(1)}) {
        for (int i = 0; i < std::ssize(values); ++i) {
          SCOPED_TRACE(values[i]);
          CompareColumn(*slice, 3 * i, zones);
        }
      }
    }
    EXPECT_GT(rows, 0);
  }

  static void CompareColumn(const arrow::RecordBatch& batch, int first, const ZoneOffsets& zones) {
    const ColumnView view(*batch.column_data()[first]);
    const ColumnView texts(*batch.column_data()[first + 1]);
    const ColumnView jsons(*batch.column_data()[first + 2]);
    const ValueFormatter formatter(*view.data().type, Notation::kSql, &zones);
    for (int64_t row = 0; row < batch.num_rows(); ++row) {
      std::string text;
      std::string json;
      ASSERT_EQ(formatter.AppendText(view, row, text), !texts.IsNull(row));
      ASSERT_EQ(text, texts.IsNull(row) ? "" : texts.Bytes(row));
      formatter.AppendJson(view, row, json);
      ASSERT_EQ(json, jsons.IsNull(row) ? "null" : AsStrictJson(std::string(jsons.Bytes(row))));
    }
  }

  /// Makes the table `r`. Its numbers have random signs and sizes, `d` and `f` have random bits,
  /// and `s` is a short string of the characters that need quotes or escapes, and others.
  void MakeRandomRows(int rows) {
    std::mt19937_64 random(20'260'101);
    arrow::Int64Builder n;
    arrow::DoubleBuilder d;
    arrow::FloatBuilder f;
    arrow::StringBuilder s;
    for (int i = 0; i < rows; ++i) {
      const auto number = static_cast<int64_t>(random());
      std::string text(random() % 4, ' ');
      for (char& c : text) c = static_cast<char>(random() % 128);
      ASSERT_TRUE((n.Append(number >> (1 + random() % 63)) &
                   d.Append(std::bit_cast<double>(random())) &
                   f.Append(std::bit_cast<float>(static_cast<uint32_t>(random()))) &
                   (i % 50 == 7 ? s.AppendNull() : s.Append(i % 50 == 8 ? "nUll" : text)))
                      .ok());
    }
    const arrow::ArrayVector columns = {Must(n.Finish()), Must(d.Finish()), Must(f.Finish()),
                                        Must(s.Finish())};
    const auto schema = arrow::schema({{"n", arrow::int64()},
                                       {"d", arrow::float64()},
                                       {"f", arrow::float32()},
                                       {"s", arrow::utf8()}});
    ASSERT_TRUE(database_.Register("r", *arrow::Table::Make(schema, columns)).ok());
  }

  Database database_ = Must(Database::Open());
  Session session_ = database_.Connect();
};

TEST_F(ValueFormatterTest, MatchesDuckDbOnTheExtremesOfEveryType) {
  // A result holds a GEOMETRY as bytes and a TUPLE as a struct, and they are printed as such.
  const std::string from = "(SELECT * EXCLUDE (geometry, tuple) FROM test_all_types())";
  std::vector<std::string> values;
  const QueryResult columns = Must(session_.Sql("FROM " + from));
  for (const std::string& name : columns.schema()->field_names()) {
    values.push_back(Quote(name, '"'));
    values.push_back(fmt::format("[{}]", values.back()));
  }
  Compare(values, from);
}

TEST_F(ValueFormatterTest, MatchesDuckDbOnRandomNumbers) {
  MakeRandomRows(3000);
  Compare({"n",
           "d",
           "f",
           "n::DOUBLE",
           "n::FLOAT",
           "n / 1000",
           "(n / 1e9)::FLOAT",
           "pow(10, n % 25)",
           "n::HUGEINT * n * 3",
           "abs(n)::UHUGEINT * abs(n)::UHUGEINT",
           "(n::VARCHAR || abs(n) || abs(n))::BIGNUM",
           "((n % 1000) * 0.001)::DECIMAL(3, 3)",
           "((n % 100000) * 0.01)::DECIMAL(9, 2)",
           "(n % 1000000000000000)::DECIMAL(15, 0)",
           "((n % 1000000000000000) * 0.000000000000001)::DECIMAL(15, 15)",
           "((n % 1000000) * 0.001)::DECIMAL(16, 3)",
           "((n % 1000) * 0.001)::DECIMAL(20, 20)",
           "(n * 0.0000000001)::DECIMAL(38, 10)",
           "bin(abs(n))::BIT",
           "md5(n::VARCHAR)::UUID",
           "unhex(md5(n::VARCHAR))"},
          "r");
}

TEST_F(ValueFormatterTest, MatchesDuckDbOnRandomTimes) {
  MakeRandomRows(2000);
  Compare({"DATE '0001-01-01' + (n % 2000000000)::INT", "make_timestamp(n)", "make_timestamptz(n)",
           "make_timestamp(n)::TIMESTAMP_S", "make_timestamp(n)::TIMESTAMP_MS",
           "make_timestamp_ns(n)", "make_timestamp_ns(n)::TIMESTAMPTZ_NS",
           "make_timestamp(n)::TIME", "make_timestamp_ns(abs(n))::TIME_NS",
           ("(make_timestamp(n)::TIME || ['+00', '-08', '+05:30', '-00:00:07', '+15:59:59']"
            "[1 + abs(n % 5)])::TIMETZ"),
           "to_months((n % 27)::INT) + to_days((n % 5)::INT) + to_microseconds(n // 1024)"},
          "r");
}

TEST_F(ValueFormatterTest, MatchesDuckDbInTimeZones) {
  MakeRandomRows(500);
  for (const char* zone : {"America/New_York", "Australia/Lord_Howe", "Africa/Monrovia", "PST",
                           "UTC+3", "Pacific/Apia"}) {
    SCOPED_TRACE(zone);
    Must(session_.Sql("SET TimeZone = " + Quote(zone, '\'')));
    // The last two cross the changes of March 2024 in America, and the day that Samoa skipped.
    Compare({"make_timestamptz(n)", "make_timestamp_ns(n)::TIMESTAMPTZ_NS",
             "{'a': [to_timestamp(n % 5000000000), 'infinity', NULL]}",
             "to_timestamp(1710054000 + n % 100000)", "to_timestamp(1325239200 + n % 100000)"},
            "r");
  }
}

TEST_F(ValueFormatterTest, MatchesDuckDbOnRandomNestedValues) {
  MakeRandomRows(2000);
  Compare({"s", "[s, s || 'é']", "[[s], NULL, []]", "[s, s]::VARCHAR[2]", "[encode(s)]",
           R"({'a''b\': s, 'c': [n], 'd': {'e': n::DOUBLE}})", "MAP {coalesce(s, ''): s}",
           "MAP {[s]: [n]}", "MAP {n / 7: {'s': s}}",
           "[CASE WHEN n > 0 THEN s::UNION(s VARCHAR, n BIGINT) ELSE n END]", "to_json(s)",
           "[to_json({'s': s, 'n': n / 7})]", "{'j': to_json([s])}"},
          "(FROM r WHERE s IS NOT NULL OR n <= 0)");
}

TEST_F(ValueFormatterTest, RespellsJsonValuesAsDuckDbDoes) {
  Compare({"j::JSON"}, R"((VALUES (' {"a" : 1.50, "a": [ ], "b": {}, "c": [[1, ], {"d": 2, }, ]} '),
      ('[1e2, 1E400, 1e-400, -0, -0.0, 12345678901234567890123, 1.0000000000000000001, 1e21]'),
      ('"\u00e9\/\u001f\ud83d\ude00\b\u0000"'), ('null'), ('[true,false]')) t(j))");
}

TEST(JsonDocumentTest, IsStrictWhateverItIsGiven) {
  const auto strict = [](std::string_view json) {
    std::string out;
    AppendJsonDocument(json, out);
    return out;
  };
  EXPECT_EQ(strict("[nan, -inf, Infinity]"), R"(["NaN","-Infinity","Infinity"])");
  EXPECT_EQ(strict(R"("a\)"), R"("\"a\\")");
  for (const std::string_view bad :
       {"", "[", "[1 2]", "[,]", "{1:2}", "[1}", "1 1", "01", "-", ".5", "+1", "nul", "]"}) {
    EXPECT_EQ(strict(bad), Quote(bad, '"'));
  }
  const std::string deep = std::string(100'000, '[') + std::string(100'000, ']');
  EXPECT_EQ(strict(deep), deep);
}

}  // namespace
}  // namespace hayfork
