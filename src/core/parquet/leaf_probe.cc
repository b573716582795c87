#include "core/parquet/leaf_probe.h"

#include <functional>
#include <vector>

#include <parquet/column_reader.h>
#include <parquet/column_scanner.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <parquet/statistics.h>

#include "core/parquet/guard.h"

namespace hayfork {
namespace {

constexpr int64_t kProbedBytesPerRead = 256 << 10;
constexpr int32_t kProbedValuesPerBatch = 1024;
constexpr int64_t kMostProbedMoments = 1 << 17;

/// Decodes a column chunk until a value passes `test`, or `*budget` values are used up.
bool AnyStoredValue(parquet::RowGroupReader& group, int leaf, int64_t* budget,
                    const std::function<bool(const uint8_t*)>& test) {
  const std::shared_ptr<parquet::ColumnReader> reader = group.Column(leaf);
  const int64_t width = parquet::GetTypeByteSize(reader->type());
  std::vector<int16_t> definitions(kProbedValuesPerBatch);
  std::vector<int16_t> repetitions(kProbedValuesPerBatch);
  std::vector<uint8_t> values(kProbedValuesPerBatch * width);
  while (*budget > 0 && reader->HasNext()) {
    int64_t count = 0;
    if (parquet::ScanAllValues(kProbedValuesPerBatch, definitions.data(), repetitions.data(),
                               values.data(), &count, reader.get()) == 0) {
      break;
    }
    for (int64_t i = 0; i < count; ++i) {
      if (test(&values[i * width])) return true;
    }
    *budget -= count;
  }
  return false;
}

/// `stored` is one value of a date or timestamp column, as Parquet's plain encoding has it.
bool IsDistantMoment(const parquet::ColumnDescriptor& column, const uint8_t* stored) {
  constexpr int64_t kMostDays = 106'750;
  constexpr int64_t kMillisPerDay = 86'400'000;
  int64_t day = 0;
  if (column.physical_type() == parquet::Type::INT96) {
    day = arrow::util::SafeLoadAs<int32_t>(stored + sizeof(int64_t)) -
          parquet::kJulianToUnixEpochDays;
  } else if (column.physical_type() == parquet::Type::INT32) {
    day = arrow::util::SafeLoadAs<int32_t>(stored);
  } else if (column.logical_type()->is_timestamp()) {
    const bool in_millis =
        static_cast<const parquet::TimestampLogicalType&>(*column.logical_type()).time_unit() ==
        parquet::LogicalType::TimeUnit::MILLIS;
    day = arrow::util::SafeLoadAs<int64_t>(stored) / kMillisPerDay / (in_millis ? 1 : 1000);
  }
  return day < -kMostDays || day > kMostDays;
}

bool LeafPasses(parquet::ParquetFileReader& file, int leaf, LeafTest test) {
  const parquet::ColumnDescriptor& column = *file.metadata()->schema()->Column(leaf);
  const auto passes = [&](const uint8_t* stored) {
    return test == LeafTest::kHasValue || IsDistantMoment(column, stored);
  };
  int64_t budget = kMostProbedMoments;
  for (int number = 0; number < file.metadata()->num_row_groups(); ++number) {
    const std::shared_ptr<parquet::RowGroupReader> group = file.RowGroup(number);
    const auto chunk = group->metadata()->ColumnChunk(leaf);
    if (chunk->num_values() == 0) continue;
    const std::shared_ptr<parquet::Statistics> statistics = chunk->statistics();
    if (statistics && statistics->HasMinMax()) {
      for (const std::string& end : {statistics->EncodeMin(), statistics->EncodeMax()}) {
        if (passes(reinterpret_cast<const uint8_t*>(end.data()))) return true;
      }
    } else if (!statistics || !statistics->HasNullCount() ||
               statistics->null_count() != chunk->num_values()) {
      if (AnyStoredValue(*group, leaf, &budget, passes)) return true;
    }
  }
  return false;
}

}  // namespace

arrow::Result<std::set<int>> FindLeaves(const std::shared_ptr<InputFile>& file,
                                        std::span<const int> leaves, LeafTest test,
                                        IoCounters& counters) {
  auto found = pq::Guarded([&]() -> arrow::Result<std::set<int>> {
    parquet::ReaderProperties properties;
    properties.enable_buffered_stream();
    properties.set_buffer_size(kProbedBytesPerRead);
    const auto reader = parquet::ParquetFileReader::Open(AsArrowFile(file, counters), properties);
    std::set<int> passed;
    for (const int leaf : leaves) {
      if (LeafPasses(*reader, leaf, test)) passed.insert(leaf);
    }
    return passed;
  });
  // A damaged column keeps its say in the type, and fails only the statements that read it.
  if (!found.status().IsInvalid()) return found;
  return test == LeafTest::kHasValue ? std::set(leaves.begin(), leaves.end()) : std::set<int>();
}

}  // namespace hayfork
