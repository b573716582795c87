#include <arrow/api.h>

#include "base/names.h"
#include "cli/format.h"
#include "cli/terminal.h"
#include "engine/internals.h"

namespace hayfork {
namespace {

class CsvWriter final : public ResultWriter {
 public:
  explicit CsvWriter(WriterContext context)
      : context_(std::move(context)), on_terminal_(context_.output->is_terminal()) {}

  arrow::Status WriteHeader() {
    for (const auto& field : context_.schema->fields()) AddValue(field->name());
    return EndLine();
  }

  arrow::Status Write(const std::shared_ptr<arrow::RecordBatch>& batch) override {
    ARROW_ASSIGN_OR_RAISE(const auto text, Internals::RenderText(context_.session, batch));
    const arrow::ArrayVector& arrays = text->columns();
    for (int64_t row = 0; row < text->num_rows(); ++row) {
      for (const auto& array : arrays) {
        if (array->IsNull(row)) {
          line_ += ',';
        } else {
          AddValue(static_cast<const arrow::StringArray&>(*array).GetView(row));
        }
      }
      ARROW_RETURN_NOT_OK(EndLine());
    }
    return arrow::Status::OK();
  }

  arrow::Status Finish() override { return arrow::Status::OK(); }

 private:
  /// The empty string is quoted, to tell it from NULL.
  void AddValue(std::string_view value) {
    const auto special = [](char c) { return c == ',' || c == '"' || c == '\n' || c == '\r'; };
    if (value.empty() || std::ranges::any_of(value, special)) {
      line_ += Quote(value, '"');
    } else {
      line_ += value;
    }
    line_ += ',';
  }

  arrow::Status EndLine() {
    line_.back() = '\n';
    if (on_terminal_) line_ = ForDisplay(line_, "\n\t").text;
    arrow::Status status = context_.output->Write(line_);
    line_.clear();
    return status;
  }

  WriterContext context_;
  const bool on_terminal_;
  std::string line_;
};

}  // namespace

MadeWriter MakeCsvWriter(const WriterContext& context) {
  auto writer = std::make_unique<CsvWriter>(context);
  ARROW_RETURN_NOT_OK(writer->WriteHeader());
  return writer;
}

}  // namespace hayfork
