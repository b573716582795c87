#include <algorithm>

#include <arrow/api.h>
#include <arrow/extension_type.h>
#include <arrow/util/byte_size.h>
#include <parquet/arrow/schema.h>
#include <parquet/arrow/writer.h>

#include "cli/format.h"
#include "cli/terminal.h"
#include "core/base/error.h"
#include "core/base/names.h"
#include "core/predicate/sql_type.h"
#include "format/value_formatter.h"

namespace hayfork {
namespace {

/// Parquet's writer throws some of its errors.
template <typename Work>
arrow::Status Catching(const Work& work) {
  try {
    return work();
  } catch (const std::exception& error) {
    return Invalid("cannot write Parquet: {}", error.what());
  }
}

/// Types such as TIMETZ and BIT reach Arrow as DuckDB's own bytes, which mean nothing to a reader.
bool HasOpaqueBytes(const arrow::DataType& type) {
  if (type.id() == arrow::Type::EXTENSION) {
    return static_cast<const arrow::ExtensionType&>(type).extension_name() == "arrow.opaque";
  }
  return std::ranges::any_of(type.fields(),
                             [](const auto& field) { return HasOpaqueBytes(*field->type()); });
}

bool HasDecimals(const arrow::DataType& type) {
  return type.id() == arrow::Type::DECIMAL128 ||
         std::ranges::any_of(type.fields(),
                             [](const auto& field) { return HasDecimals(*field->type()); });
}

class ParquetWriter final : public ResultWriter {
 public:
  explicit ParquetWriter(WriterContext context) : context_(std::move(context)) {}

  /// Destroying the writer adds a footer, which would make half a result look whole.
  ~ParquetWriter() override {
    if (!finished_) static_cast<Output&>(*context_.output).Abandon();
  }

  arrow::Status Open() {
    const auto properties =
        parquet::WriterProperties::Builder().compression(arrow::Compression::SNAPPY)->build();
    const std::vector<std::string> names = DistinctNames(context_.schema->field_names());
    arrow::FieldVector fields;
    for (int i = 0; i < context_.schema->num_fields(); ++i) {
      auto field = context_.schema->field(i)->WithName(names[i]);
      std::shared_ptr<parquet::SchemaDescriptor> converted;
      const arrow::Schema alone({field});
      if (HasOpaqueBytes(*field->type()) ||
          !parquet::arrow::ToParquetSchema(&alone, *properties, &converted).ok()) {
        PrintNote(fmt::format("warning: column \"{}\" is written as text, as Parquet lacks {}",
                              names[i], SqlTypeName(*field->type())));
        field = arrow::field(names[i], arrow::utf8());
        as_text_.push_back(i);
      }
      fields.push_back(std::move(field));
    }
    schema_ = arrow::schema(std::move(fields));
    return parquet::arrow::FileWriter::Open(
               *schema_, arrow::default_memory_pool(), context_.output, properties,
               parquet::ArrowWriterProperties::Builder().store_schema()->build())
        .Value(&writer_);
  }

  arrow::Status Write(const std::shared_ptr<arrow::RecordBatch>& batch) override {
    arrow::ArrayVector columns = batch->columns();
    for (const int i : as_text_) {
      ARROW_ASSIGN_OR_RAISE(const auto column, batch->SelectColumns({i}));
      ARROW_ASSIGN_OR_RAISE(const auto text, BatchAsText(*column, context_.zone_lookup));
      columns[i] = text->column(0);
    }
    for (int i = 0; i < schema_->num_fields(); ++i) {
      // A HUGEINT comes as a decimal of 38 digits, though it may have 39.
      if (!HasDecimals(*columns[i]->type()) || columns[i]->ValidateFull().ok()) continue;
      return Invalid(
          "column \"{}\" has 39 digits, and a decimal in Parquet holds 38; cast it to VARCHAR",
          schema_->field(i)->name());
    }
    const auto rows = arrow::RecordBatch::Make(schema_, batch->num_rows(), std::move(columns));
    return Catching([&] {
      if (group_bytes_ > kRowGroupBytes) {
        ARROW_RETURN_NOT_OK(writer_->NewBufferedRowGroup());
        group_bytes_ = 0;
      }
      group_bytes_ += arrow::util::ReferencedBufferSize(*rows).ValueOr(0);
      return writer_->WriteRecordBatch(*rows);
    });
  }

  arrow::Status Finish() override {
    finished_ = true;
    return Catching([&] { return writer_->Close(); });
  }

 private:
  /// A row group is held in memory until it is complete.
  static constexpr int64_t kRowGroupBytes = 128 << 20;

  WriterContext context_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<int> as_text_;
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
  int64_t group_bytes_ = 0;
  bool finished_ = false;
};

}  // namespace

MadeWriter MakeParquetWriter(const WriterContext& context) {
  auto writer = std::make_unique<ParquetWriter>(context);
  ARROW_RETURN_NOT_OK(Catching([&] { return writer->Open(); }));
  return writer;
}

}  // namespace hayfork
