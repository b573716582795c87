#include "engine/sample_data.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include <arrow/api.h>
#include <arrow/io/file.h>
#include <fmt/compile.h>
#include <parquet/arrow/writer.h>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/parquet/guard.h"

namespace hayfork {
namespace {

constexpr int64_t kRowGroupRows = 1 << 20;
constexpr int64_t kBatchRows = 1 << 16;
constexpr int64_t kEventFileRows = 100'000;
constexpr int64_t kStartMicros = 1'735'689'600'000'000;  // 2025-01-01

constexpr auto kRegions = std::to_array<std::string_view>(
    {"af-north", "af-south", "ap-east", "ap-north", "ap-south", "ap-west", "eu-east", "eu-north",
     "eu-south", "eu-west", "sa-east", "sa-west", "us-east", "us-north", "us-south", "us-west"});
constexpr auto kStatuses =
    std::to_array<std::string_view>({"new", "paid", "shipped", "delivered", "returned"});
constexpr auto kServices = std::to_array<std::string_view>(
    {"accounts", "audit",   "auth",   "billing",  "cart",     "catalog", "checkout",
     "email",    "exports", "fraud",  "gateway",  "images",   "ledger",  "payments",
     "pricing",  "reviews", "search", "sessions", "shipping", "stock"});
constexpr auto kPhrases = std::to_array<std::string_view>(
    {"retrying upstream call", "cache miss for entry", "connection reset by peer",
     "request completed for job", "slow query on shard", "token refreshed for client",
     "queue depth is now", "payment accepted for cart"});

/// Each column draws from a sequence of its own.
enum Seed : uint8_t {
  kOrderId = 1,
  kCustomer,
  kEmail,
  kStatus,
  kAmount,
  kCreated,
  kTraceHigh,
  kTraceLow,
  kUser,
  kService,
  kLevel,
  kPhrase,
  kNumber,
  kRequest,
  kDuration,
};

/// The `i`th number of a seed's sequence, of `bits` bits. Every step can be undone, so no number
/// comes twice. The indexes' hash is not used: it would favour them.
uint64_t Draw(Seed seed, int64_t i, int bits = 64) {
  const uint64_t mask = ~uint64_t{0} >> (64 - bits);
  uint64_t x = (i + seed * 0x9E3779B97F4A7C15) & mask;
  x = ((x ^ (x >> (bits / 2))) * 0xBF58476D1CE4E5B9) & mask;
  x = ((x ^ (x >> (bits / 2))) * 0x94D049BB133111EB) & mask;
  return x ^ (x >> (bits / 2));
}

int64_t Below(int64_t limit, Seed seed, int64_t i) {
  return static_cast<int64_t>(Draw(seed, i) % std::max<int64_t>(limit, 1));
}

/// Builds the rows from `begin` to `end`, a column at a time.
class BatchMaker {
 public:
  BatchMaker(int64_t begin, int64_t end) : begin_(begin), end_(end) {}

  template <typename Builder, typename ValueOfRow>
  void Add(const char* name, const std::shared_ptr<arrow::DataType>& type, ValueOfRow value) {
    Builder builder(type, arrow::default_memory_pool());
    status_ &= builder.Reserve(end_ - begin_);
    for (int64_t i = begin_; i < end_ && status_.ok(); ++i) status_ = builder.Append(value(i));
    fields_.push_back(arrow::field(name, type));
    status_ &= builder.Finish(&columns_.emplace_back());
  }

  template <typename ValueOfRow>
  void AddText(const char* name, ValueOfRow value) {
    Add<arrow::StringBuilder>(name, arrow::utf8(), value);
  }

  /// Formats into a buffer that the next call reuses.
  template <typename Format, typename... Args>
  std::string_view Print(const Format& format, const Args&... args) {
    return {text_.data(), fmt::format_to(text_.data(), format, args...)};
  }

  arrow::Result<std::shared_ptr<arrow::RecordBatch>> Finish() {
    ARROW_RETURN_NOT_OK(status_);
    return arrow::RecordBatch::Make(arrow::schema(fields_), end_ - begin_, columns_);
  }

 private:
  const int64_t begin_;
  const int64_t end_;
  arrow::Status status_;
  arrow::FieldVector fields_;
  arrow::ArrayVector columns_;
  std::array<char, 128> text_{};
};

void AddOrders(BatchMaker& batch, int64_t rows) {
  batch.Add<arrow::Int64Builder>("order_id", arrow::int64(),
                                 [](int64_t i) { return Draw(kOrderId, i, 62); });
  batch.Add<arrow::Int64Builder>("customer_id", arrow::int64(),
                                 [&](int64_t i) { return Below(rows / 10, kCustomer, i); });
  batch.AddText("email", [&](int64_t i) {
    return batch.Print(FMT_COMPILE("user{:011}@example.com"), Draw(kEmail, i, 36));
  });
  batch.AddText("region", [](int64_t i) { return kRegions[i % kRegions.size()]; });
  batch.Add<arrow::Int32Builder>("seq", arrow::int32(), [](int64_t i) { return i / 16; });
  batch.AddText("status", [](int64_t i) { return kStatuses[Below(kStatuses.size(), kStatus, i)]; });
  batch.Add<arrow::Decimal128Builder>("amount", arrow::decimal128(12, 2), [](int64_t i) {
    return arrow::Decimal128(100 + Below(99'900, kAmount, i));
  });
  batch.Add<arrow::TimestampBuilder>(
      "created_at", arrow::timestamp(arrow::TimeUnit::MICRO),
      [](int64_t i) { return kStartMicros + i * 1'000'000 + Below(1000, kCreated, i) * 1000; });
}

void AddEvents(BatchMaker& batch, int64_t rows) {
  batch.Add<arrow::TimestampBuilder>("ts", arrow::timestamp(arrow::TimeUnit::MICRO),
                                     [](int64_t i) { return kStartMicros + i * 10'000; });
  batch.AddText("trace_id", [&](int64_t i) {
    return batch.Print(FMT_COMPILE("{:016x}{:016x}"), Draw(kTraceHigh, i / 4),
                       Draw(kTraceLow, i / 4));
  });
  batch.Add<arrow::Int64Builder>("user_id", arrow::int64(),
                                 [&](int64_t i) { return Below(rows / 4, kUser, i); });
  batch.AddText("service",
                [](int64_t i) { return kServices[Below(kServices.size(), kService, i)]; });
  batch.Add<arrow::Int32Builder>("level", arrow::int32(),
                                 [](int64_t i) { return 1 + Below(5, kLevel, i); });
  batch.AddText("message", [&](int64_t i) {
    return batch.Print(FMT_COMPILE("{} {} req={:016x} took {}ms"),
                       kPhrases[Below(kPhrases.size(), kPhrase, i)], Below(100'000, kNumber, i),
                       Draw(kRequest, i), Below(2000, kDuration, i));
  });
}

/// Writes the rows from `begin` to `end` of a table of `rows` rows, with pyarrow's settings.
arrow::Status WriteFile(const std::string& path, void (*add_columns)(BatchMaker&, int64_t),
                        int64_t begin, int64_t end, int64_t rows) {
  const auto make = [&](int64_t from, int64_t to) {
    BatchMaker maker(from, to);
    add_columns(maker, rows);
    return maker.Finish();
  };
  ARROW_ASSIGN_OR_RAISE(const auto empty, make(0, 0));
  ARROW_ASSIGN_OR_RAISE(const auto file, arrow::io::FileOutputStream::Open(path));
  const auto properties = parquet::WriterProperties::Builder()
                              .compression(arrow::Compression::SNAPPY)
                              ->disable_write_page_index()
                              ->max_row_group_length(kRowGroupRows)
                              ->build();
  ARROW_ASSIGN_OR_RAISE(const auto writer,
                        parquet::arrow::FileWriter::Open(
                            *empty->schema(), arrow::default_memory_pool(), file, properties,
                            parquet::ArrowWriterProperties::Builder().store_schema()->build()));
  for (int64_t from = begin; from < end; from += kBatchRows) {
    ARROW_ASSIGN_OR_RAISE(const auto batch, make(from, std::min(from + kBatchRows, end)));
    ARROW_RETURN_NOT_OK(writer->WriteRecordBatch(*batch));
  }
  ARROW_RETURN_NOT_OK(writer->Close());
  return file->Close();
}

}  // namespace

arrow::Status WriteOrders(const std::string& file, int64_t rows) {
  return At(file, pq::Guarded([&] { return WriteFile(file, AddOrders, 0, rows, rows); }));
}

arrow::Status WriteEvents(const std::string& folder, int64_t rows) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) return Invalid("cannot make the folder \"{}\": {}", folder, error.message());
  const int64_t files = std::max<int64_t>(1, (rows + kEventFileRows - 1) / kEventFileRows);
  return ParallelFor(files, CoreCount(), [&](int64_t i) {
    const std::string path = fmt::format("{}/part-{:05}.parquet", folder, i);
    const int64_t begin = i * kEventFileRows;
    const int64_t end = std::min(begin + kEventFileRows, rows);
    return At(path, pq::Guarded([&] { return WriteFile(path, AddEvents, begin, end, rows); }));
  });
}

}  // namespace hayfork
