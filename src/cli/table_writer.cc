#include <algorithm>

#include <arrow/api.h>
#include <arrow/util/string.h>

#include "cli/format.h"
#include "cli/terminal.h"
#include "core/base/names.h"
#include "engine/internals.h"

namespace hayfork {
namespace {

/// As unhex() takes it, and as other tools show ids.
arrow::Result<std::shared_ptr<arrow::RecordBatch>> WithBinaryAsHex(
    std::shared_ptr<arrow::RecordBatch> batch) {
  for (int i = 0; i < batch->num_columns(); ++i) {
    const std::shared_ptr<arrow::Array> column = batch->column(i);
    if (column->type_id() != arrow::Type::BINARY) continue;
    arrow::StringBuilder digits;
    for (const auto bytes : static_cast<const arrow::BinaryArray&>(*column)) {
      ARROW_RETURN_NOT_OK(bytes ? digits.Append(AsciiLower(arrow::HexEncode(*bytes)))
                                : digits.AppendNull());
    }
    ARROW_ASSIGN_OR_RAISE(const auto hex, digits.Finish());
    ARROW_ASSIGN_OR_RAISE(
        batch, batch->SetColumn(i, arrow::field(batch->column_name(i), hex->type()), hex));
  }
  return batch;
}

/// Rows are held a block at a time, to measure the columns. A block that needs wider columns than
/// those before it starts under a new heading.
class BoxWriter final : public ResultWriter {
 public:
  explicit BoxWriter(WriterContext context) : context_(std::move(context)) {
    for (const auto& field : context_.schema->fields()) {
      const arrow::Type::type id = field->type()->id();
      columns_.push_back({.name = ForDisplay(field->name()),
                          .align_right = arrow::is_numeric(id) || arrow::is_decimal(id)});
      columns_.back().width = std::min(columns_.back().name.width, kMaxPaddedWidth);
    }
  }

  arrow::Status Write(const std::shared_ptr<arrow::RecordBatch>& batch) override {
    ARROW_ASSIGN_OR_RAISE(const auto readable, WithBinaryAsHex(batch));
    ARROW_ASSIGN_OR_RAISE(const auto text, Internals::RenderText(context_.session, readable));
    const arrow::ArrayVector& arrays = text->columns();
    for (int64_t row = 0; row < text->num_rows(); ++row) {
      for (const auto& array : arrays) {
        const auto& values = static_cast<const arrow::StringArray&>(*array);
        cells_.push_back(ForDisplay(values.IsNull(row) ? "NULL" : values.GetView(row)));
        held_bytes_ += sizeof(DisplayText) + cells_.back().text.size();
      }
      if (held_bytes_ > kBlockBytes) ARROW_RETURN_NOT_OK(WriteBlock());
    }
    return arrow::Status::OK();
  }

  arrow::Status Finish() override {
    ARROW_RETURN_NOT_OK(WriteBlock());
    return any_row_ ? context_.output->Write(Rule()) : arrow::Status::OK();
  }

 private:
  static constexpr size_t kBlockBytes = 4 << 20;
  /// A longer value sticks out, rather than padding every other row to its length.
  static constexpr int64_t kMaxPaddedWidth = 200;

  struct Column {
    DisplayText name;
    bool align_right = false;
    int64_t width = 0;
  };

  std::string Rule() const {
    std::string rule = "+";
    for (const Column& column : columns_) rule.append(column.width + 2, '-').append("+");
    return rule + "\n";
  }

  static void AddCell(const DisplayText& cell, const Column& column, std::string& line) {
    const int64_t padding = std::max<int64_t>(column.width - cell.width, 0);
    line.append("| ").append(column.align_right ? padding : 0, ' ').append(cell.text);
    line.append(column.align_right ? 1 : padding + 1, ' ');
  }

  arrow::Status WriteBlock() {
    bool widened = false;
    for (size_t i = 0; i < cells_.size(); ++i) {
      int64_t& width = columns_[i % columns_.size()].width;
      const int64_t needed = std::min(cells_[i].width, kMaxPaddedWidth);
      widened |= needed > width;
      width = std::max(width, needed);
    }
    std::string line;
    if (widened || !any_row_) {
      for (const Column& column : columns_) AddCell(column.name, column, line);
      ARROW_RETURN_NOT_OK(context_.output->Write(Rule() + line + "|\n" + Rule()));
    }
    for (size_t first = 0; first < cells_.size(); first += columns_.size()) {
      line.clear();
      for (size_t i = 0; i < columns_.size(); ++i) AddCell(cells_[first + i], columns_[i], line);
      ARROW_RETURN_NOT_OK(context_.output->Write(line.append("|\n")));
      any_row_ = true;
    }
    cells_.clear();
    held_bytes_ = 0;
    return arrow::Status::OK();
  }

  WriterContext context_;
  std::vector<Column> columns_;
  /// Row after row.
  std::vector<DisplayText> cells_;
  size_t held_bytes_ = 0;
  bool any_row_ = false;
};

}  // namespace

MadeWriter MakeTableWriter(const WriterContext& context) {
  return std::make_unique<BoxWriter>(context);
}

}  // namespace hayfork
