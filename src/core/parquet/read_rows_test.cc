#include "core/parquet/read_rows.h"

#include <filesystem>
#include <numeric>

#include <arrow/compute/cast.h>
#include <arrow/extension/json.h>

#include "support/arrow_data.h"
#include "support/parquet_file.h"
#include "support/whole_file.h"

namespace hayfork {
namespace {

using parquet::Encoding;
using testing::AllOf;
using testing::HasSubstr;
using WriterSettings = parquet::WriterProperties::Builder;

/// A value as JSON, drawn from about `distinct` of them.
std::string RandomJson(const arrow::DataType& type, bool nullable, uint64_t distinct,
                       std::mt19937_64& random) {
  if (type.id() == arrow::Type::NA || (nullable && random() % 5 == 0)) return "null";
  const uint64_t n = random() % distinct;
  const auto list = [&](uint64_t count, const auto& element) {
    std::string json = "[";
    for (uint64_t i = 0; i < count; ++i) json += (i > 0 ? "," : "") + element(i);
    return json + "]";
  };
  const auto child = [&](uint64_t i) {
    return RandomJson(*type.field(i)->type(), type.field(i)->nullable(), distinct, random);
  };
  if (type.id() == arrow::Type::STRUCT) return list(type.num_fields(), child);
  if (type.num_fields() == 1) {
    const uint64_t count = type.id() == arrow::Type::FIXED_SIZE_LIST ? 2 : n % 37 == 0 ? 40 : n % 3;
    return list(count, [&](uint64_t) { return child(0); });
  }
  if (type.id() == arrow::Type::BOOL) return n % 2 == 0 ? "true" : "false";
  if (type.id() == arrow::Type::FIXED_SIZE_BINARY) return fmt::format("\"{:05}\"", n % 100000);
  if (arrow::is_decimal(type.id())) return fmt::format("\"{}{}.25\"", n % 2 == 0 ? "-" : "", n);
  if (type.byte_width() < 0) {
    return n % 7 == 0
               ? "\"\""
               : fmt::format("\"{}{}{}\"", n, n % 50 == 1 ? "é" : "", std::string(n % 45, 'x'));
  }
  const bool is_signed = arrow::is_signed_integer(type.id()) || arrow::is_floating(type.id());
  return std::to_string(static_cast<int64_t>(type.byte_width() == 1 ? n % 200 : n) -
                        (is_signed ? 100 : 0));
}

std::shared_ptr<arrow::RecordBatch> RandomBatch(const arrow::DataTypeVector& types, int rows,
                                                std::mt19937_64& random) {
  arrow::FieldVector fields;
  arrow::ArrayVector columns;
  for (const auto& type : types) {
    const bool nullable = type->id() == arrow::Type::NA || fields.size() % 4 != 3;
    // Arrow cannot read back a null list of fixed size.
    const bool has_nulls =
        nullable && fields.size() % 4 != 1 && type->id() != arrow::Type::FIXED_SIZE_LIST;
    const uint64_t distinct = fields.size() % 3 == 0 ? 20 : 30000;
    std::string json;
    for (int i = 0; i < rows; ++i) {
      const bool in_null_run = has_nulls && i > rows / 3 && i < rows / 2;
      json += i > 0 ? "," : "[";
      json += in_null_run ? "null" : RandomJson(*type, has_nulls, distinct, random);
    }
    fields.push_back(arrow::field(fmt::format("c{}", fields.size()), type, nullable));
    columns.push_back(ArrayOf(type, json + "]"));
  }
  return arrow::RecordBatch::Make(arrow::schema(fields), rows, columns);
}

/// Enough rows for pages and dictionaries of several blocks.
std::shared_ptr<arrow::RecordBatch> LogBatch() {
  static const auto batch = [] {
    arrow::Int64Builder ids;
    arrow::Int64Builder sparse;
    arrow::StringBuilder messages;
    arrow::StringBuilder notes;
    arrow::StringBuilder services;
    std::mt19937_64 random(1);
    for (int64_t i = 0; i < 30000; ++i) {
      Must(ids.Append(i * 10000));
      Must(i % 9 == 0 ? sparse.AppendNull()
                      : sparse.Append(static_cast<int64_t>(random() % 25000)));
      Must(messages.Append("request " + std::to_string(random()) + " took a while"));
      const size_t length = i % 9973 == 1 ? 150000 : random() % 9;
      Must(i % 5 == 0 ? notes.AppendNull() : notes.Append(std::string(length, 'a' + i % 26)));
      Must(services.Append("service " + std::to_string(random() % 20)));
    }
    return BatchOf({{"id", Must(ids.Finish())},
                    {"sparse", Must(sparse.Finish())},
                    {"message", Must(messages.Finish())},
                    {"note", Must(notes.Finish())},
                    {"service", Must(services.Finish())}});
  }();
  return batch;
}

std::string LogFile() {
  return ParquetFile::Write(*LogBatch(), *WriterSettings().compression(arrow::Compression::SNAPPY));
}

arrow::Result<arrow::ArrayVector> Read(ParquetFile& file, const Footer& maps, RowRange rows,
                                       const std::vector<int>& columns, bool remote = false) {
  return ReadRows(file, *maps.schema, maps.row_groups[0], RowSet(rows), columns, {.remote = remote},
                  file.context);
}

TEST(ReadRowsTest, GivesArrowsValuesForEveryTypeCodecAndEncoding) {
  const auto pair = arrow::struct_({{"a", arrow::int32()}, {"b", arrow::list(arrow::utf8())}});
  const arrow::DataTypeVector types = {arrow::utf8(),
                                       arrow::int64(),
                                       arrow::utf8(),
                                       arrow::int32(),
                                       arrow::float64(),
                                       arrow::large_utf8(),
                                       arrow::utf8_view(),
                                       arrow::binary(),
                                       arrow::boolean(),
                                       arrow::int8(),
                                       arrow::uint16(),
                                       arrow::uint64(),
                                       arrow::float32(),
                                       arrow::date32(),
                                       arrow::timestamp(arrow::TimeUnit::MILLI, "Asia/Tokyo"),
                                       arrow::duration(arrow::TimeUnit::NANO),
                                       arrow::decimal128(9, 2),
                                       arrow::decimal128(15, 2),
                                       arrow::decimal128(38, 2),
                                       arrow::decimal256(50, 2),
                                       arrow::fixed_size_binary(5),
                                       arrow::null(),
                                       arrow::list(arrow::boolean()),
                                       pair,
                                       arrow::large_list(pair),
                                       arrow::map(arrow::utf8(), arrow::int64()),
                                       arrow::fixed_size_list(arrow::float32(), 2),
                                       arrow::uint32(),
                                       arrow::time32(arrow::TimeUnit::SECOND)};
  constexpr std::array kCodecs = {arrow::Compression::SNAPPY, arrow::Compression::UNCOMPRESSED,
                                  arrow::Compression::ZSTD,   arrow::Compression::GZIP,
                                  arrow::Compression::LZ4,    arrow::Compression::LZ4_HADOOP,
                                  arrow::Compression::BROTLI};
  std::mt19937_64 random(7);
  const auto batch = RandomBatch(types, 600, random);
  for (int i = 0; i < 12; ++i) {
    SCOPED_TRACE(i);
    WriterSettings settings;
    settings.compression(kCodecs[i % kCodecs.size()])->write_batch_size(50)->data_pagesize(600);
    settings.dictionary_pagesize_limit(1500)->disable_write_page_index();
    if (i % 2 == 1) settings.data_page_version(parquet::ParquetDataPageVersion::V2);
    if (i % 3 == 1) settings.disable_dictionary()->enable_store_decimal_as_integer();
    if (i % 3 == 2) {
      // Every other time, these follow dictionary-encoded pages in the same chunk.
      if (i % 4 < 2) settings.disable_dictionary();
      settings.encoding("c0", Encoding::DELTA_BYTE_ARRAY)
          ->encoding("c1", Encoding::DELTA_BINARY_PACKED);
      settings.encoding("c2", Encoding::DELTA_LENGTH_BYTE_ARRAY)->encoding("c8", Encoding::RLE);
      settings.encoding("c4", Encoding::BYTE_STREAM_SPLIT)
          ->encoding("c20", Encoding::DELTA_BYTE_ARRAY);
      settings.encoding("c23.a", Encoding::DELTA_BINARY_PACKED)->enable_page_checksum();
    }
    ParquetFile file(ParquetFile::Write(*batch, settings, /*int96=*/i % 4 == 3));
    ExpectArrowsValues(file, 3, random);
  }
}

TEST(ReadRowsTest, GivesArrowsValuesAcrossBlocks) {
  std::mt19937_64 random(8);
  for (int i = 0; i < 5; ++i) {
    SCOPED_TRACE(i);
    WriterSettings settings;
    if (i < 4) settings.compression(arrow::Compression::SNAPPY);
    if (i % 2 == 1) settings.data_page_version(parquet::ParquetDataPageVersion::V2);
    if (i >= 2) settings.disable_dictionary();
    ParquetFile file(ParquetFile::Write(*LogBatch(), settings));
    ExpectArrowsValues(file, 6, random);
  }
}

TEST(ReadRowsTest, GivesArrowsValuesForOtherWritersFiles) {
  const char* chosen = std::getenv("PARQUET_TESTING");
  const std::filesystem::path folder = chosen != nullptr ? chosen : "../shared/parquet-testing";
  if (!std::filesystem::exists(folder)) {
    GTEST_SKIP() << "parquet-testing is absent; set PARQUET_TESTING to its data/";
  }
  int compared = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    // The one that is left out holds several GiB.
    if (!name.ends_with(".parquet") || name.starts_with("large_string_map")) continue;
    SCOPED_TRACE(name);
    IoCounters counters;
    ParquetFile file(Must(ReadWholeFile(LocalFileSystem(), entry.path(), counters)));
    std::mt19937_64 random(9);
    if (file.ReadWithArrow(0).ok() && name.find("corrupt") == std::string::npos) {
      EXPECT_NO_THROW(ExpectArrowsValues(file, 2, random));
      ++compared;
    } else if (name == "incorrect_map_schema.parquet") {
      // Arrow refuses its optional map keys. test_file_values.py compares its rows with DuckDB's.
      EXPECT_TRUE(file.Maps(true).ok());
    } else {
      EXPECT_THAT(ErrorOf(file.Maps(true)), HasSubstr("data.parquet"));
    }
  }
  EXPECT_GT(compared, 0);
}

TEST(ReadRowsTest, ReadsOnlyTheBlocksOfItsRowsAndKeepsThem) {
  ParquetFile file(LogFile());
  const Footer maps = Must(file.Maps(true));
  EXPECT_LT(std::ssize(maps.row_groups[0].Serialize()), LogBatch()->num_rows() / 20);

  file.Forget();
  Must(Read(file, maps, {29000, 29004}, {2}));
  EXPECT_EQ(file.counters.requests, 1) << "a PLAIN page's block";
  EXPECT_LT(file.counters.bytes_read, 40000);

  file.Forget();
  Must(Read(file, maps, {100, 104}, {0}));
  EXPECT_EQ(file.counters.requests, 2) << "a page of indices, and a block of the dictionary";
  EXPECT_LT(file.counters.bytes_read, 85000);
  Must(Read(file, maps, {8000, 8004}, {0}));
  EXPECT_EQ(file.counters.requests, 2) << "the same two, from the cache";

  file.Forget();
  Must(Read(file, maps, {24000, 30000}, {2}));
  EXPECT_LE(file.counters.requests, 3) << "five or more blocks, of which neighbours come together";
}

TEST(ReadRowsTest, KeepsABlockDecompressedOnlyOnceLookupsReturnToIt) {
  ParquetFile file(LogFile());
  const Footer maps = Must(file.Maps(true));
  file.Forget();
  const auto bytes_kept_by_a_lookup = [&] {
    const int64_t before = arrow::default_memory_pool()->bytes_allocated();
    Must(Read(file, maps, {29000, 29001}, {2}));
    return arrow::default_memory_pool()->bytes_allocated() - before;
  };
  EXPECT_LT(bytes_kept_by_a_lookup(), 40000) << "at most the stored bytes";
  EXPECT_EQ(bytes_kept_by_a_lookup(), 0);
  EXPECT_GT(bytes_kept_by_a_lookup(), 0) << "the decompressed bytes";
  EXPECT_EQ(bytes_kept_by_a_lookup(), 0);
  EXPECT_EQ(file.counters.requests, 1);
}

TEST(ReadRowsTest, GivesTheSameValuesWhateverEarlierLookupsLeftInTheCache) {
  std::mt19937_64 random(10);
  for (const auto codec :
       {arrow::Compression::SNAPPY, arrow::Compression::ZSTD, arrow::Compression::UNCOMPRESSED}) {
    ParquetFile file(ParquetFile::Write(*LogBatch(), *WriterSettings().compression(codec)));
    const std::array<Footer, 2> maps = {Must(file.Maps(false)), Must(file.Maps(true))};
    for (int i = 0; i < 400; ++i) {
      const auto row = static_cast<int64_t>(random() % (LogBatch()->num_rows() - 2));
      const auto read = Must(Read(file, maps[i % 2], {row, row + 2}, {0, 1, 2, 3, 4}));
      for (int column = 0; column < std::ssize(read); ++column) {
        ASSERT_TRUE(read[column]->Equals(LogBatch()->column(column)->Slice(row, 2)))
            << "row " << row << ", column " << column;
      }
    }
  }
}

TEST(ReadRowsTest, PassesOverPagesWithoutAMap) {
  WriterSettings settings;
  ParquetFile file(
      ParquetFile::Write(*LogBatch(), *settings.disable_dictionary()->data_pagesize(50000)));
  const Footer maps = Must(file.Maps(false));
  file.Forget();
  Must(Read(file, maps, {29000, 29001}, {2}));
  EXPECT_LT(file.counters.bytes_read, 100000);
}

TEST(ReadRowsTest, TakesOneRemoteRoundTripAndThenNone) {
  ParquetFile file(LogFile(), /*remote=*/true);
  const Footer maps = Must(file.Maps(true));
  file.Forget();
  Must(Read(file, maps, {100, 104}, {0, 1, 2, 3, 4}, /*remote=*/true));
  EXPECT_EQ(file.round_trips, 1);
  Must(Read(file, maps, {15000, 15004}, {0, 1, 4}, /*remote=*/true));
  EXPECT_EQ(file.round_trips, 1);
}

TEST(ReadRowsTest, AnswersForNoRowsAndRefusesThoseItLacks) {
  ParquetFile file(LogFile());
  const Footer maps = Must(file.Maps(false));
  EXPECT_EQ(Must(Read(file, maps, {0, 0}, {2}))[0]->length(), 0);
  EXPECT_THAT(ErrorOf(Read(file, maps, {0, 30001}, {0})), HasSubstr("lacks the rows"));
  EXPECT_THAT(ErrorOf(Read(file, maps, {0, 1}, {5})), HasSubstr("lacks the rows or columns"));
}

TEST(ReadRowsTest, DecodesDictionaryTypesAndKeepsExtensionTypes) {
  const auto codes = arrow::dictionary(arrow::int8(), arrow::utf8());
  const auto words = ArrayOf(arrow::utf8(), R"(["1", null, "2"])");
  const auto encoded = Must(arrow::DictionaryArray::FromArrays(
      codes, ArrayOf(arrow::int8(), "[0, null, 1]"), ArrayOf(arrow::utf8(), R"(["1", "2"])")));
  const auto in_struct = [](const std::shared_ptr<arrow::Array>& array) {
    return Must(arrow::StructArray::Make({array}, std::vector<std::string>{"x"}));
  };
  const auto json = arrow::ExtensionType::WrapArray(arrow::extension::json(), words);
  WriterSettings settings;
  ParquetFile file(ParquetFile::Write(
      *BatchOf({{"a", encoded}, {"b", in_struct(encoded)}, {"c", json}}), settings));
  const auto found = Must(Read(file, Must(file.Maps(true)), {1, 3}, {0, 1, 2}));
  EXPECT_TRUE(found[0]->Equals(words->Slice(1)));
  EXPECT_TRUE(found[1]->Equals(in_struct(words)->Slice(1)));
  EXPECT_TRUE(found[2]->Equals(json->Slice(1)));
}

TEST(ReadRowsTest, RefusesTextThatIsNotUtf8) {
  arrow::StringBuilder builder;
  Must(builder.AppendValues({"fine", "ab\xE2", "\x82\xAC"}));
  const auto text = Must(builder.Finish());
  const auto nested = Must(arrow::StructArray::Make({text}, std::vector<std::string>{"x"}));
  WriterSettings settings;
  ParquetFile file(ParquetFile::Write(*BatchOf({{"flat", text}, {"nested", nested}}), settings));
  const Footer maps = Must(file.Maps(true));
  EXPECT_EQ(ErrorOf(Read(file, maps, {0, 1}, {0, 1})), "no error");
  EXPECT_THAT(ErrorOf(Read(file, maps, {0, 3}, {0})),
              AllOf(HasSubstr("\"flat\" of \"memory/data.parquet\""), HasSubstr("not UTF-8")));
  EXPECT_THAT(ErrorOf(Read(file, maps, {0, 3}, {1})), HasSubstr("not UTF-8"));
}

TEST(ReadRowsTest, NoticesEveryFlippedBitOfAMappedPage) {
  ParquetFile file(LogFile());
  const Footer maps = Must(file.Maps(true));
  const auto table = Must(file.ReadWithArrow(0));
  const RowSet all({0, table->num_rows()});
  const std::vector<int> columns = {0, 1, 2, 3, 4};
  std::mt19937_64 random(10);
  int noticed = 0;
  for (int i = 0; i < 20; ++i) {
    char& byte = file.bytes[random() % file.bytes.size()];
    byte ^= 4;
    const auto found = file.Stream(maps, 0, all, columns, {.remote = i % 2 == 0});
    byte ^= 4;
    noticed += IsChangedFile(found.status()) ? 1 : 0;
    // Headers and the footer are not read at all.
    if (!IsChangedFile(found.status())) {
      EXPECT_EQ(Difference(Must(found), *table, all, columns), "");
    }
  }
  EXPECT_GE(noticed, 18);
}

TEST(ReadRowsTest, SurvivesDamageAnywhereInAFile) {
  std::mt19937_64 random(11);
  const auto batch =
      RandomBatch({arrow::utf8(), arrow::int64(), arrow::utf8(), arrow::decimal128(9, 2),
                   arrow::list(arrow::utf8()), arrow::boolean()},
                  60, random);
  int errors = 0;
  for (int i = 0; i < 4; ++i) {
    WriterSettings settings;
    settings.write_batch_size(20)->data_pagesize(100)->dictionary_pagesize_limit(300);
    settings.disable_statistics()->disable_write_page_index();
    if (i % 2 == 1) settings.data_page_version(parquet::ParquetDataPageVersion::V2);
    if (i >= 2) settings.compression(arrow::Compression::SNAPPY);
    const std::string intact = ParquetFile::Write(*batch, settings);
    for (int round = 0; round < 250; ++round) {
      ParquetFile file(intact);
      file.bytes[random() % intact.size()] ^= static_cast<char>(1 << random() % 8);
      const auto found = [&]() -> arrow::Result<arrow::ArrayVector> {
        ARROW_ASSIGN_OR_RAISE(const Footer maps, file.Maps(round % 2 == 0));
        if (maps.row_groups.empty()) return arrow::ArrayVector();
        std::vector<int> columns(maps.schema->arrow_schema()->num_fields());
        std::iota(columns.begin(), columns.end(), 0);
        return Read(file, maps, {round % 3, 60}, columns, round % 5 == 0);
      }();
      if (!found.ok()) {
        ++errors;
        EXPECT_THAT(ErrorOf(found), HasSubstr("memory/data.parquet"));
        continue;
      }
      for (const auto& array : *found) EXPECT_EQ(ErrorOf(array->Validate()), "no error");
    }
  }
  EXPECT_GT(errors, 100);
}

TEST(RowGroupReaderTest, KeepsSmallDictionariesEncodedAndLeavesTheCacheAlone) {
  ParquetFile file(LogFile());
  const Footer maps = Must(file.Maps(true));
  file.Forget();
  const std::vector<int> columns = {4, 2};
  RowGroupReader reader(file, *maps.schema, maps.row_groups[0], RowSet({0, 30000}), columns,
                        {.dictionaries = true, .batch_rows = 1000}, file.context);
  const auto first = Must(reader.Next());
  const auto second = Must(reader.Next());
  ASSERT_EQ(first.columns[0]->type_id(), arrow::Type::DICTIONARY);
  EXPECT_EQ(first.columns[0]->data()->dictionary, second.columns[0]->data()->dictionary);
  EXPECT_EQ(first.columns[1]->type_id(), arrow::Type::STRING);
  EXPECT_LT(file.counters.bytes_read, std::ssize(file.bytes) / 4) << "it has read only the start";
  EXPECT_EQ(file.cache.size_bytes(), 0);
}

TEST(RowGroupReaderTest, ShrinksBatchesThatADictionaryWouldBlowUp) {
  arrow::StringBuilder entry;
  Must(entry.Append(std::string(500000, 'x')));
  const auto zeros = Must(arrow::MakeArrayFromScalar(arrow::Int32Scalar(0), 600));
  const auto column = Must(arrow::DictionaryArray::FromArrays(zeros, Must(entry.Finish())));
  WriterSettings settings;
  ParquetFile file(ParquetFile::Write(*BatchOf({{"x", column}}), *settings.disable_statistics()));
  const Footer maps = Must(file.Maps(false));
  const std::vector<int> columns = {0};
  RowGroupReader reader(file, *maps.schema, maps.row_groups[0], RowSet({0, 600}), columns, {},
                        file.context);
  const auto batch = Must(reader.Next());
  EXPECT_EQ(batch.rows, 75);
  EXPECT_EQ(batch.columns[0]->data()->buffers[2]->size(), 75 * 500000);
}

TEST(RowGroupReaderTest, CountsRowsWithoutColumnsAndStopsWhenCancelled) {
  ParquetFile file(LogFile());
  const Footer maps = Must(file.Maps(false));
  file.Forget();
  bool cancelled = false;
  const ReadContext context{file.counters, file.cache, nullptr, [&] { return cancelled; }};
  RowGroupReader reader(file, *maps.schema, maps.row_groups[0], RowSet({5, 25}), {},
                        {.remote = true, .batch_rows = 15}, context);
  EXPECT_EQ(Must(reader.Next()).rows, 15);
  EXPECT_EQ(file.counters.requests, 0);
  cancelled = true;
  EXPECT_TRUE(reader.Next().status().IsCancelled());
}

}  // namespace
}  // namespace hayfork
