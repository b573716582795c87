#include <algorithm>

#include <arrow/api.h>
#include <arrow/io/interfaces.h>

#include "core/base/display.h"
#include "core/index/fragment.h"
#include "format/result_writer.h"
#include "format/value_formatter.h"

namespace hayfork {
namespace {

/// Holds rows back a block at a time, to measure the columns.
class BoxWriter final : public ResultWriter {
 public:
  BoxWriter(WriterContext context, bool is_streaming)
      : context_(std::move(context)), is_streaming_(is_streaming), zones_(context_.zone_lookup) {
    for (const auto& field : context_.schema->fields()) {
      const arrow::Type::type id = field->type()->id();
      // Bytes are shown in hex, as unhex() takes them and as other tools show ids.
      const Notation notation = id == arrow::Type::BINARY ? Notation::kPortable : context_.notation;
      columns_.push_back(
          {.name = ForDisplay(field->name()),
           .formatter = ValueFormatter(*field->type(), notation, &zones_),
           .align_right = !is_streaming_ && (arrow::is_numeric(id) || arrow::is_decimal(id))});
      columns_.back().width = std::min(columns_.back().name.width, kMaxPaddedWidth);
    }
  }

  arrow::Status Write(const std::shared_ptr<arrow::RecordBatch>& batch) override {
    ARROW_RETURN_NOT_OK(zones_.Load(*batch));
    const Fragment fragment(batch);
    std::string text;
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      for (int i = 0; i < fragment.num_columns(); ++i) {
        text.clear();
        if (!columns_[i].formatter.AppendText(fragment.column(i), row, text)) text = "NULL";
        cells_.push_back(ForDisplay(text));
        held_bytes_ += sizeof(DisplayText) + cells_.back().text.size();
      }
      if (!is_streaming_ && held_bytes_ > kBlockBytes) ARROW_RETURN_NOT_OK(WriteBlock());
    }
    return is_streaming_ && !cells_.empty() ? WriteBlock() : arrow::Status::OK();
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
    ValueFormatter formatter;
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
    const bool widths_are_fixed = is_streaming_ && any_row_;
    for (size_t i = 0; i < cells_.size() && !widths_are_fixed; ++i) {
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
  const bool is_streaming_;
  ZoneOffsets zones_;
  std::vector<Column> columns_;
  /// The cells of the present block, row after row.
  std::vector<DisplayText> cells_;
  size_t held_bytes_ = 0;
  bool any_row_ = false;
};

}  // namespace

MadeWriter MakeTableWriter(const WriterContext& context) {
  return std::make_unique<BoxWriter>(context, /*is_streaming=*/false);
}

MadeWriter MakeStreamingTableWriter(const WriterContext& context) {
  return std::make_unique<BoxWriter>(context, /*is_streaming=*/true);
}

}  // namespace hayfork
