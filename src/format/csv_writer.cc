#include <arrow/api.h>
#include <arrow/io/interfaces.h>

#include "core/base/csv_value.h"
#include "core/base/display.h"
#include "core/index/fragment.h"
#include "format/result_writer.h"
#include "format/value_formatter.h"

namespace hayfork {
namespace {

bool StartsFormula(std::string_view text) {
  constexpr std::string_view kSigns[] = {"=", "+", "-", "@", "＝", "＋", "－", "＠"};
  return std::ranges::any_of(kSigns, [&](std::string_view sign) { return text.starts_with(sign); });
}

/// Puts an apostrophe before each sign that may start a formula. Where the list separator is not a
/// comma, a spreadsheet sees no quotes, and starts a cell after a semicolon, a tab or a line break.
std::string WithoutFormulas(std::string_view text) {
  std::string inert;
  bool at_start = true;
  for (; !text.empty(); text.remove_prefix(1)) {
    const char c = text.front();
    if (at_start && StartsFormula(text)) inert += '\'';
    inert += c;
    at_start = c == ';' || static_cast<uint8_t>(c) < ' ' || (at_start && (c == ' ' || c == '"'));
  }
  return inert;
}

class CsvWriter final : public ResultWriter {
 public:
  CsvWriter(WriterContext context, bool for_spreadsheet)
      : context_(std::move(context)),
        for_spreadsheet_(for_spreadsheet),
        zones_(context_.zone_lookup) {}

  arrow::Status WriteHeader() {
    // Without the mark, Excel takes UTF-8 for the system's code page.
    if (for_spreadsheet_ && !context_.is_terminal) line_ = "\xEF\xBB\xBF";
    for (const auto& field : context_.schema->fields()) {
      AddValue(field->name(), for_spreadsheet_);
      values_.emplace_back(*field->type(), context_.notation, &zones_);
      const arrow::Type::type type = field->type()->id();
      guarded_.push_back(for_spreadsheet_ && !arrow::is_numeric(type) && !arrow::is_decimal(type));
    }
    return EndLine();
  }

  arrow::Status Write(const std::shared_ptr<arrow::RecordBatch>& batch) override {
    ARROW_RETURN_NOT_OK(zones_.Load(*batch));
    const Fragment fragment(batch);
    std::string value;
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      for (int i = 0; i < fragment.num_columns(); ++i) {
        value.clear();
        if (values_[i].AppendText(fragment.column(i), row, value)) {
          AddValue(value, guarded_[i]);
        } else {
          line_ += ',';
        }
      }
      ARROW_RETURN_NOT_OK(EndLine());
    }
    return arrow::Status::OK();
  }

  arrow::Status Finish() override { return arrow::Status::OK(); }

 private:
  void AddValue(std::string_view value, bool guarded) {
    if (guarded) {
      AppendCsvValue(WithoutFormulas(value), line_);
    } else {
      AppendCsvValue(value, line_);
    }
    line_ += ',';
  }

  arrow::Status EndLine() {
    line_.back() = '\n';
    if (context_.is_terminal) line_ = ForDisplay(line_, "\n\t").text;
    arrow::Status status = context_.output->Write(line_);
    line_.clear();
    return status;
  }

  WriterContext context_;
  const bool for_spreadsheet_;
  ZoneOffsets zones_;
  std::vector<ValueFormatter> values_;
  /// For each column, whether its values could be taken for formulas.
  std::vector<bool> guarded_;
  std::string line_;
};

MadeWriter StartCsv(const WriterContext& context, bool for_spreadsheet) {
  auto writer = std::make_unique<CsvWriter>(context, for_spreadsheet);
  ARROW_RETURN_NOT_OK(writer->WriteHeader());
  return writer;
}

}  // namespace

MadeWriter MakeCsvWriter(const WriterContext& context) { return StartCsv(context, false); }
MadeWriter MakeSpreadsheetWriter(const WriterContext& context) { return StartCsv(context, true); }

}  // namespace hayfork
