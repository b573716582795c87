// The cases that need Arrow data, which a .test file cannot make. Each runs on every index kind.

#include "hayfork/database.h"
#include "support/answer.h"
#include "support/arrow_data.h"

namespace hayfork::corpus {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::shared_ptr<arrow::Array> DictionaryOf(const std::string& codes, const std::string& words) {
  return Must(arrow::DictionaryArray::FromArrays(ArrayOf(arrow::int8(), codes),
                                                 ArrayOf(arrow::utf8(), words)));
}

class Registered : public ::testing::TestWithParam<std::string> {
 protected:
  Registered() { Must(Ask(session, "SET force_indexes = true")); }

  arrow::Status Register(const arrow::ArrayVector& chunks, bool primary_key = false) {
    const auto table = arrow::Table::Make(arrow::schema({{"x", chunks[0]->type()}}),
                                          {std::make_shared<arrow::ChunkedArray>(chunks)});
    TableOptions options{.indexes = {{.columns = {"x"}, .kind = GetParam()}}, .fragment_rows = 2};
    if (primary_key) options.primary_key = {"x"};
    return database.Register("t", *table, options);
  }

  std::vector<std::string> Where(const std::string& condition) {
    return Must(Ask(session, "SELECT x FROM t WHERE " + condition)).rows;
  }

  Database database = Must(Database::Open());
  Session session = database.Connect();
};

TEST_P(Registered, EachChunkHasItsOwnDictionary) {
  Must(Register({DictionaryOf("[1, 0]", R"(["dog", "cat"])"),
                 DictionaryOf("[0, 1]", R"(["yak", null, "unused"])")}));
  const Answer yak = Must(Ask(session, "SELECT x FROM t WHERE x = 'yak'"));
  EXPECT_THAT(yak.rows, ElementsAre("yak"));
  EXPECT_EQ(yak.stats.scans.at(0).fragments_read, 1);
  EXPECT_THAT(Where("x < 'd'"), ElementsAre("cat"));
  EXPECT_THAT(Where("x = 'unused'"), IsEmpty());
  EXPECT_THAT(Where("x IS NULL"), ElementsAre("NULL"));
}

TEST_P(Registered, ASliceHidesItsNeighbours) {
  Must(Register(
      {ArrayOf(arrow::utf8(), R"(["before", null, "kept", null, "after"])")->Slice(2, 2)}));
  EXPECT_THAT(Where("x IN ('before', 'kept', 'after')"), ElementsAre("kept"));
  EXPECT_THAT(Where("x IS NULL"), ElementsAre("NULL"));
}

TEST_P(Registered, ACutOffCharacterIsRefused) {
  arrow::StringBuilder builder;
  Must(builder.Append("ab\xE2"));
  EXPECT_THAT(ErrorOf(Register({Must(builder.Finish())})),
              AllOf(HasSubstr("\"x\""), HasSubstr("UTF")));
  EXPECT_THAT(Must(Ask(session, "SHOW TABLES")).rows, IsEmpty());
}

TEST_P(Registered, ABadKeyIsRefusedInAnyEncoding) {
  const auto first = DictionaryOf("[0, 1]", R"(["cat", "dog"])");
  EXPECT_THAT(ErrorOf(Register({first, DictionaryOf("[0]", R"(["dog"])")}, true)),
              AllOf(HasSubstr("primary key"), HasSubstr("dog")));
  EXPECT_THAT(ErrorOf(Register({first, DictionaryOf("[0]", "[null]")}, true)), HasSubstr("NULL"));
  EXPECT_THAT(Must(Ask(session, "SHOW TABLES")).rows, IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(, Registered,
                         ::testing::Values("hash", "bloom_filter", "bloom_ngram_filter", "min_max"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace hayfork::corpus
