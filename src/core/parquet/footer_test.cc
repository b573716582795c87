#include "core/parquet/footer.h"

#include "support/arrow_data.h"
#include "support/parquet_file.h"

namespace hayfork {
namespace {

std::string SmallFile(const std::string& json, const std::string& note = "") {
  const auto batch = BatchOf({{"x", ArrayOf(arrow::large_utf8(), json)}});
  parquet::WriterProperties::Builder settings;
  return ParquetFile::Write(
      *batch->ReplaceSchemaMetadata(arrow::key_value_metadata({"note"}, {note})), settings);
}

std::string FooterError(std::string bytes) {
  ParquetFile file(std::move(bytes));
  return ErrorOf(ReadFooter(file, file.context));
}

TEST(FooterTest, TakesOneRequestUnlessItIsLarge) {
  ParquetFile small(SmallFile(R"(["a", "b"])"));
  EXPECT_EQ(Must(ReadFooter(small, small.context)).row_groups.at(0).rows(), 2);
  EXPECT_EQ(small.counters.requests, 1);
  ParquetFile large(SmallFile(R"(["a"])", std::string(70000, 'n')));
  EXPECT_EQ(Must(ReadFooter(large, large.context)).row_groups.at(0).rows(), 1);
  EXPECT_EQ(large.counters.requests, 2);
}

TEST(FooterTest, SchemasLeaveOutWhatIsParticularToAFile) {
  ParquetFile first(SmallFile(R"(["a"])", "one"));
  ParquetFile second(SmallFile(R"(["b", null])", "another"));
  ParquetFile third(SmallFile(R"(["c"])", "one"));
  const auto schema = Must(ReadFooter(first, first.context)).schema;
  EXPECT_EQ(schema->arrow_schema()->ToString(), "x: large_string");
  EXPECT_EQ(schema->Serialize(), Must(ReadFooter(second, first.context)).schema->Serialize());
  EXPECT_EQ(schema, Must(ReadFooter(third, first.context)).schema);
}

TEST(FooterTest, ErrorsNameTheFileAndTheCause) {
  using testing::HasSubstr;
  const std::string bytes = SmallFile(R"(["a"])");
  EXPECT_THAT(FooterError(""),
              HasSubstr("\"memory/data.parquet\" as Parquet: it has only 0 bytes"));
  EXPECT_THAT(FooterError("id,name\n1,ann\n"), HasSubstr("another format"));
  EXPECT_THAT(FooterError(bytes.substr(0, bytes.size() - 9)), HasSubstr("cut short"));
  EXPECT_THAT(FooterError(bytes.substr(0, bytes.size() - 1) + "E"), HasSubstr("encrypted"));
  EXPECT_THAT(FooterError(bytes.substr(bytes.size() - 40)), HasSubstr("footer is damaged"));
}

TEST(RowGroupMapTest, RefusesEveryFlippedBitAndEveryCut) {
  ParquetFile file(SmallFile(R"(["a", null, "b"])"));
  const Footer maps = Must(file.Maps(true));
  const auto expect_refusals = [](std::string bytes, const auto& parse) {
    for (size_t i = 0; i < bytes.size(); ++i) {
      EXPECT_FALSE(parse(bytes.substr(0, i)).ok());
      bytes[i] ^= static_cast<char>(1 << i % 8);
      EXPECT_FALSE(parse(bytes).ok());
      bytes[i] ^= static_cast<char>(1 << i % 8);
    }
    EXPECT_TRUE(parse(bytes).ok());
    bytes[0] = 3;
    EXPECT_THAT(ErrorOf(parse(bytes)), testing::HasSubstr("format version 3"));
  };
  expect_refusals(maps.row_groups[0].Serialize(), RowGroupMap::Parse);
  expect_refusals(maps.schema->Serialize(), FileSchema::Parse);
}

}  // namespace
}  // namespace hayfork
