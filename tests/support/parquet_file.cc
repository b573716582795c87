#include "support/parquet_file.h"

#include <numeric>

#include <arrow/compute/cast.h>
#include <arrow/io/memory.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/writer.h>

#include "core/parquet/guard.h"
#include "core/parquet/map_pages.h"
#include "support/arrow_data.h"

namespace hayfork {

ParquetFile::ParquetFile(std::string content, bool remote)
    : InputFile(remote), bytes(std::move(content)) {
  info_.path = "memory/data.parquet";
  info_.type = FileInfo::kFile;
  info_.size = std::ssize(bytes);
}

std::string ParquetFile::Write(const arrow::RecordBatch& batch,
                               parquet::WriterProperties::Builder& properties, bool int96) {
  parquet::ArrowWriterProperties::Builder arrow_properties;
  if (int96) arrow_properties.enable_deprecated_int96_timestamps();
  const auto sink = Must(arrow::io::BufferOutputStream::Create());
  const auto writer = Must(parquet::arrow::FileWriter::Open(
      *batch.schema(), arrow::default_memory_pool(), sink, properties.build(),
      arrow_properties.store_schema()->build()));
  Must(writer->WriteRecordBatch(batch));
  Must(writer->Close());
  return Must(sink->Finish())->ToString();
}

arrow::Status ParquetFile::Fetch(std::span<const arrow::io::ReadRange> ranges,
                                 std::span<std::shared_ptr<arrow::Buffer>> buffers,
                                 IoCounters& counts) {
  ++round_trips;
  for (size_t i = 0; i < ranges.size(); ++i) {
    // A block of its own from malloc, so that a sanitizer sees a read past its end.
    buffers[i] = arrow::Buffer::FromString(bytes.substr(ranges[i].offset, ranges[i].length));
    ++counts.requests;
    counts.bytes_read += ranges[i].length;
  }
  return arrow::Status::OK();
}

void ParquetFile::Forget() {
  const int64_t budget = cache.budget_bytes();
  cache.SetBudget(0);
  cache.SetBudget(budget);
  counters.bytes_read = counters.requests = round_trips = 0;
}

arrow::Result<std::shared_ptr<arrow::Table>> ParquetFile::ReadWithArrow(int row_group) const {
  return pq::Guarded([&]() -> arrow::Result<std::shared_ptr<arrow::Table>> {
    parquet::ArrowReaderProperties properties;
    properties.set_pre_buffer(false);
    properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
    properties.set_arrow_extensions_enabled(true);
    parquet::arrow::FileReaderBuilder builder;
    ARROW_RETURN_NOT_OK(builder.Open(
        std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(bytes))));
    ARROW_ASSIGN_OR_RAISE(const auto reader, builder.properties(properties)->Build());
    return reader->ReadRowGroup(row_group);
  });
}

arrow::Result<Footer> ParquetFile::Maps(bool pages) {
  ARROW_ASSIGN_OR_RAISE(Footer footer, ReadFooter(*this, context));
  ARROW_ASSIGN_OR_RAISE(footer.schema, FileSchema::Parse(footer.schema->Serialize()));
  for (RowGroupMap& map : footer.row_groups) {
    if (pages) {
      ARROW_ASSIGN_OR_RAISE(map, MapPages(*this, *footer.schema, map, context));
    }
    ARROW_ASSIGN_OR_RAISE(map, RowGroupMap::Parse(map.Serialize()));
  }
  return footer;
}

arrow::Result<arrow::ArrayVector> ParquetFile::Stream(const Footer& maps, int row_group,
                                                      const RowSet& rows,
                                                      std::span<const int> columns,
                                                      const ReadOptions& options) {
  RowGroupReader reader(*this, *maps.schema, maps.row_groups[row_group], rows, columns, options,
                        context);
  std::vector<arrow::ArrayVector> parts(columns.size());
  while (true) {
    ARROW_ASSIGN_OR_RAISE(RowGroupReader::Batch batch, reader.Next());
    if (batch.rows == 0) break;
    EXPECT_LE(batch.rows, options.batch_rows);
    for (size_t i = 0; i < columns.size(); ++i) {
      std::shared_ptr<arrow::Array> array = batch.columns[i];
      EXPECT_EQ(array->length(), batch.rows);
      if (options.dictionaries && array->type_id() == arrow::Type::DICTIONARY) {
        Must(array->ValidateFull());
        array = Must(arrow::compute::Cast(*array, arrow::utf8()));
      }
      if (options.dictionaries && array->type_id() == arrow::Type::STRING) {
        array = Must(
            arrow::compute::Cast(*array, maps.schema->arrow_schema()->field(columns[i])->type()));
      }
      parts[i].push_back(std::move(array));
    }
  }
  arrow::ArrayVector joined;
  for (const arrow::ArrayVector& part : parts) joined.push_back(Must(arrow::Concatenate(part)));
  return joined;
}

RowSet RandomRows(int64_t rows, std::mt19937_64& random) {
  const int64_t longest =
      random() % 2 == 0 ? 3 : rows / (1 + static_cast<int64_t>(random() % 20)) + 1;
  std::vector<RowRange> ranges;
  for (uint64_t count = 1 + random() % (random() % 3 == 0 ? 40 : 3); count > 0; --count) {
    const auto begin = static_cast<int64_t>(random() % rows);
    ranges.push_back({begin, std::min(rows, begin + 1 + static_cast<int64_t>(random() % longest))});
  }
  if (random() % 4 == 0) ranges.push_back({0, 1});
  if (random() % 4 == 0) ranges.push_back({rows - 1, rows});
  return RowSet::Union(std::move(ranges));
}

std::string Difference(const arrow::ArrayVector& found, const arrow::Table& table,
                       const RowSet& rows, std::span<const int> columns) {
  if (found.size() != columns.size()) return "the number of columns";
  const auto exactly = arrow::EqualOptions().nans_equal(true).signed_zeros_equal(false);
  for (size_t i = 0; i < columns.size(); ++i) {
    const std::string& name = table.field(columns[i])->name();
    const arrow::Array& expected = *table.column(columns[i])->chunk(0);
    if (!found[i]->type()->Equals(expected.type()))
      return name + " is " + found[i]->type()->ToString();
    if (found[i]->length() != rows.CountRows()) return name + " has another length";
    if (!found[i]->ValidateFull().ok() && expected.ValidateFull().ok()) return name + " is invalid";
    int64_t at = 0;
    for (const RowRange& range : rows.ranges()) {
      if (!expected.RangeEquals(range.begin, range.end, at, *found[i], exactly)) {
        return fmt::format("{} differs in rows {} to {}", name, range.begin, range.end);
      }
      at += range.size();
    }
  }
  return "";
}

void ExpectArrowsValues(ParquetFile& file, int selections, std::mt19937_64& random) {
  const std::array<Footer, 2> maps = {Must(file.Maps(false)), Must(file.Maps(true))};
  std::vector<int> columns(maps[0].schema->arrow_schema()->num_fields());
  std::iota(columns.begin(), columns.end(), 0);
  for (int group = 0; group < std::ssize(maps[0].row_groups); ++group) {
    const auto table = Must(file.ReadWithArrow(group));
    ASSERT_TRUE(table->schema()->Equals(*maps[0].schema->arrow_schema()));
    ASSERT_EQ(table->num_rows(), maps[0].row_groups[group].rows());
    for (int i = 0; i <= selections && table->num_rows() > 0; ++i) {
      const RowSet rows =
          i == 0 ? RowSet({0, table->num_rows()}) : RandomRows(table->num_rows(), random);
      for (const Footer& map : maps) {
        const ReadOptions options{
            .remote = random() % 2 == 0,
            .parallel = random() % 4 == 0,
            .dictionaries = random() % 2 == 0,
            .batch_rows = rows.CountRows() / static_cast<int64_t>(1 + random() % 5) + 1};
        SCOPED_TRACE(fmt::format("selection {}, pages {}, remote {}", i,
                                 map.row_groups[group].has_pages(), options.remote));
        if (random() % 2 == 0) file.Forget();
        const int64_t before = file.round_trips;
        const auto read = Must(ReadRows(file, *map.schema, map.row_groups[group], rows, columns,
                                        options, file.context));
        ASSERT_EQ(Difference(read, *table, rows, columns), "");
        const int64_t between = file.round_trips;
        const auto streamed = Must(file.Stream(map, group, rows, columns, options));
        ASSERT_EQ(Difference(streamed, *table, rows, columns), "");
        if (!options.remote) continue;
        ASSERT_LE(between - before, 1);
        ASSERT_EQ(file.round_trips - between, 1);
      }
    }
  }
}

}  // namespace hayfork
