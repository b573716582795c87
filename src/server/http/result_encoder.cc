#include "server/http/result_encoder.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include <arrow/api.h>
#include <arrow/io/interfaces.h>
#include <fmt/format.h>

#include "core/base/names.h"
#include "format/json_text.h"
#include "pod/pod_names.h"

namespace hayfork {
namespace {

/// In the order of ResultFormat.
constexpr std::string_view kContentTypes[] = {
    "application/json", "application/vnd.spiceai.sql.v1+json", "text/csv; charset=utf-8",
    "text/plain; charset=utf-8", "application/vnd.apache.arrow.stream"};

/// Returns the name that Rust's Arrow, and so Spice, gives a type.
std::string DataTypeName(const arrow::DataType& type) {
  using arrow::Type;
  constexpr std::array kUnits = {"Second", "Millisecond", "Microsecond", "Nanosecond"};
  switch (type.id()) {
    case Type::BOOL:
      return "Boolean";
    case Type::FLOAT:
    case Type::DOUBLE:
      return fmt::format("Float{}", type.bit_width());
    case Type::DECIMAL128: {
      const auto& decimal = static_cast<const arrow::DecimalType&>(type);
      return fmt::format("Decimal128({}, {})", decimal.precision(), decimal.scale());
    }
    case Type::TIMESTAMP: {
      const auto& timestamp = static_cast<const arrow::TimestampType&>(type);
      return fmt::format("Timestamp({}, {})", kUnits[timestamp.unit()],
                         timestamp.timezone().empty() ? "None" : "Some(\"UTC\")");
    }
    case Type::TIME64:
      return fmt::format("Time64({})", kUnits[static_cast<const arrow::TimeType&>(type).unit()]);
    case Type::INTERVAL_MONTH_DAY_NANO:
      return "Interval(MonthDayNano)";
    case Type::LIST:
      return fmt::format("List({})", DataTypeName(*type.field(0)->type()));
    default: {
      std::string name = type.name();
      const size_t capitals = arrow::is_unsigned_integer(type.id()) ? 2 : 1;
      return name.replace(0, capitals, AsciiUpper(name.substr(0, capitals)));
    }
  }
}

JsonFrame ArrayFrame() {
  return {
      .start = "[", .between_rows = ",", .end = [](int64_t rows) { return rows > 0 ? "]" : "[]"; }};
}

/// Returns the frame of Spice's format, which adds the schema and the number of rows.
JsonFrame FrameWithSchema(const arrow::Schema& schema) {
  std::string start = R"({"schema":{"fields":[)";
  const std::vector<std::string> names = DistinctNames(schema.field_names());
  for (int i = 0; i < schema.num_fields(); ++i) {
    AppendJsonString(names[i], start += i == 0 ? R"({"name":)" : R"(,{"name":)");
    AppendJsonString(DataTypeName(*schema.field(i)->type()), start += R"(,"data_type":)");
    start += fmt::format(R"(,"nullable":{}}})", schema.field(i)->nullable());
  }
  start += R"(]},"data":[)";
  const auto end = [start](int64_t rows) {
    return fmt::format(R"({}],"row_count":{}}})", rows > 0 ? "" : start, rows);
  };
  return {.start = start, .between_rows = ",", .end = end};
}

class StringSink final : public arrow::io::OutputStream {
 public:
  explicit StringSink(std::string& out) : out_(out) {}

  arrow::Status Write(const void* data, int64_t size) override {
    out_.append(static_cast<const char*>(data), size);
    written_ += size;
    return arrow::Status::OK();
  }
  arrow::Result<int64_t> Tell() const override { return written_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  std::string& out_;
  int64_t written_ = 0;
};

}  // namespace

ResultFormat FormatFor(std::string_view accept) {
  ResultFormat best = ResultFormat::kJson;
  double best_quality = 0;
  while (!accept.empty()) {
    const std::string_view range = accept.substr(0, accept.find(','));
    accept.remove_prefix(std::min(range.size() + 1, accept.size()));
    double quality = 1;
    if (const size_t at = range.find("q="); at != std::string_view::npos) {
      std::from_chars(range.data() + at + 2, range.data() + range.size(), quality);
    }
    const std::string_view name = TrimBlanks(range.substr(0, range.find(';')));
    const auto* known = std::ranges::find_if(kContentTypes, [&](std::string_view type) {
      return SameName(name, type.substr(0, type.find(';')));
    });
    if (known == std::end(kContentTypes) || quality <= best_quality) continue;
    best = static_cast<ResultFormat>(known - kContentTypes);
    best_quality = quality;
  }
  return best;
}

std::string_view ContentTypeOf(ResultFormat format) {
  return kContentTypes[static_cast<size_t>(format)];
}

MadeWriter MakeBodyWriter(ResultFormat format, const std::shared_ptr<arrow::Schema>& schema,
                          std::string& body) {
  const WriterContext context{schema, std::make_shared<StringSink>(body), Notation::kPortable};
  if (format == ResultFormat::kCsv) return MakeCsvWriter(context);
  if (format == ResultFormat::kTable) return MakeStreamingTableWriter(context);
  if (format == ResultFormat::kArrow) return MakeArrowWriter(context);
  return MakeJsonWriter(context,
                        format == ResultFormat::kJson ? ArrayFrame() : FrameWithSchema(*schema));
}

}  // namespace hayfork
