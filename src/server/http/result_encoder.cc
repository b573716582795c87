#include "server/http/result_encoder.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include <arrow/api.h>
#include <arrow/io/interfaces.h>
#include <arrow/ipc/writer.h>
#include <fmt/format.h>

#include "core/base/csv_value.h"
#include "core/base/display.h"
#include "core/base/distinct_names.h"
#include "core/base/names.h"
#include "pod/pod_names.h"
#include "server/value_text.h"

namespace hayfork {
namespace {

using BatchPtr = std::shared_ptr<arrow::RecordBatch>;

/// In the order of ResultFormat.
constexpr std::string_view kContentTypes[] = {
    "application/json", "application/vnd.spiceai.sql.v1+json", "text/csv; charset=utf-8",
    "text/plain; charset=utf-8", "application/vnd.apache.arrow.stream"};

/// As Rust's Arrow, and so Spice, names a type.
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

class JsonEncoder final : public ResultEncoder {
 public:
  JsonEncoder(const std::shared_ptr<arrow::Schema>& schema, bool with_schema, std::string& out)
      : rows_(schema), with_schema_(with_schema), out_(out) {
    if (with_schema_) {
      out_ += R"({"schema":{"fields":[)";
      const std::vector<std::string> names = DistinctNames(*schema);
      for (int i = 0; i < schema->num_fields(); ++i) {
        AppendJsonString(names[i], out_ += i == 0 ? R"({"name":)" : R"(,{"name":)");
        AppendJsonString(DataTypeName(*schema->field(i)->type()), out_ += R"(,"data_type":)");
        out_ += fmt::format(R"(,"nullable":{}}})", schema->field(i)->nullable());
      }
      out_ += R"(]},"data":)";
    }
    out_ += '[';
  }

  arrow::Status Add(const BatchPtr& batch) override {
    const Fragment fragment(batch);
    for (int32_t row = 0; row < batch->num_rows(); ++row) {
      if (count_++ > 0) out_ += ',';
      rows_.Append({&fragment, row}, nullptr, out_);
    }
    return arrow::Status::OK();
  }

  arrow::Status Finish() override {
    out_ += with_schema_ ? fmt::format(R"(],"row_count":{}}})", count_) : "]";
    return arrow::Status::OK();
  }

 private:
  const JsonRows rows_;
  const bool with_schema_;
  std::string& out_;
  int64_t count_ = 0;
};

class CsvEncoder final : public ResultEncoder {
 public:
  CsvEncoder(const arrow::Schema& schema, std::string& out) : out_(out) {
    for (const auto& field : schema.fields()) AddValue(field->name());
    out_.back() = '\n';
  }

  arrow::Status Add(const BatchPtr& batch) override {
    const Fragment fragment(batch);
    const arrow::FieldVector& fields = batch->schema()->fields();
    std::string value;
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      for (int i = 0; i < batch->num_columns(); ++i) {
        value.clear();
        if (AppendPlain({*fields[i]->type(), fragment, i, row}, value)) {
          AddValue(value);
        } else {
          out_ += ',';
        }
      }
      out_.back() = '\n';
    }
    return arrow::Status::OK();
  }

  arrow::Status Finish() override { return arrow::Status::OK(); }

 private:
  void AddValue(const std::string& value) {
    AppendCsvValue(value, out_);
    out_ += ',';
  }

  std::string& out_;
};

/// The first batch sets the columns' widths; a longer value sticks out.
class TableEncoder final : public ResultEncoder {
 public:
  TableEncoder(const arrow::Schema& schema, std::string& out) : out_(out) {
    for (const auto& field : schema.fields()) names_.push_back(ForDisplay(field->name()));
  }

  arrow::Status Add(const BatchPtr& batch) override {
    const Fragment fragment(batch);
    std::vector<DisplayText> cells;
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      for (int i = 0; i < batch->num_columns(); ++i) {
        std::string cell;
        const bool valid =
            AppendPlain({*batch->schema()->field(i)->type(), fragment, i, row}, cell);
        cells.push_back(ForDisplay(valid ? cell : "NULL"));
      }
    }
    if (widths_.empty()) AddHeading(cells);
    AddRows(cells);
    return arrow::Status::OK();
  }

  arrow::Status Finish() override {
    if (widths_.empty()) {
      AddHeading({});
    } else {
      AddRule();
    }
    return arrow::Status::OK();
  }

 private:
  void AddHeading(const std::vector<DisplayText>& cells) {
    constexpr int64_t kMostPadded = 200;
    widths_.resize(names_.size());
    for (const auto* texts : {&std::as_const(names_), &cells}) {
      for (size_t i = 0; i < texts->size(); ++i) {
        int64_t& width = widths_[i % widths_.size()];
        width = std::max(width, std::min((*texts)[i].width, kMostPadded));
      }
    }
    AddRule();
    AddRows(names_);
    AddRule();
  }

  void AddRule() {
    for (const int64_t width : widths_) out_.append("+").append(width + 2, '-');
    out_ += "+\n";
  }

  void AddRows(const std::vector<DisplayText>& cells) {
    for (size_t i = 0; i < cells.size(); ++i) {
      const size_t column = i % widths_.size();
      out_.append("| ").append(cells[i].text);
      out_.append(std::max<int64_t>(widths_[column] - cells[i].width, 0) + 1, ' ');
      if (column + 1 == widths_.size()) out_ += "|\n";
    }
  }

  std::vector<DisplayText> names_;
  std::string& out_;
  std::vector<int64_t> widths_;
};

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

class ArrowEncoder final : public ResultEncoder {
 public:
  explicit ArrowEncoder(std::shared_ptr<arrow::ipc::RecordBatchWriter> writer)
      : writer_(std::move(writer)) {}

  arrow::Status Add(const BatchPtr& batch) override { return writer_->WriteRecordBatch(*batch); }
  arrow::Status Finish() override { return writer_->Close(); }

 private:
  std::shared_ptr<arrow::ipc::RecordBatchWriter> writer_;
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

JsonRows::JsonRows(std::shared_ptr<arrow::Schema> schema) : schema_(std::move(schema)) {
  for (const std::string& name : DistinctNames(*schema_)) {
    std::string key = keys_.empty() ? "{" : ",";
    AppendJsonString(name, key);
    keys_.push_back(key + ':');
  }
}

void JsonRows::Append(RowRef row, const Cursor* cursor, std::string& out) const {
  const arrow::FieldVector& fields = schema_->fields();
  for (int i = 0; i < std::ssize(keys_); ++i) {
    const int column = cursor != nullptr ? cursor->FragmentColumn(i) : i;
    AppendJson({*fields[i]->type(), *row.fragment, column, row.offset}, out += keys_[i]);
  }
  out += '}';
}

arrow::Result<std::unique_ptr<ResultEncoder>> ResultEncoder::Make(
    ResultFormat format, const std::shared_ptr<arrow::Schema>& schema, std::string& out) {
  if (format == ResultFormat::kCsv) return std::make_unique<CsvEncoder>(*schema, out);
  if (format == ResultFormat::kTable) return std::make_unique<TableEncoder>(*schema, out);
  if (format != ResultFormat::kArrow) {
    return std::make_unique<JsonEncoder>(schema, format == ResultFormat::kJsonWithSchema, out);
  }
  ARROW_ASSIGN_OR_RAISE(auto writer,
                        arrow::ipc::MakeStreamWriter(std::make_shared<StringSink>(out), schema));
  return std::make_unique<ArrowEncoder>(std::move(writer));
}

}  // namespace hayfork
