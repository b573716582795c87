#include <arrow/api.h>
#include <arrow/io/interfaces.h>

#include "core/base/display.h"
#include "core/index/fragment.h"
#include "format/result_writer.h"
#include "format/value_formatter.h"

namespace hayfork {
namespace {

class JsonWriter final : public ResultWriter {
 public:
  JsonWriter(WriterContext context, JsonFrame frame)
      : context_(std::move(context)),
        frame_(std::move(frame)),
        zones_(context_.zone_lookup),
        rows_(context_.schema, context_.notation, &zones_) {}

  arrow::Status Write(const std::shared_ptr<arrow::RecordBatch>& batch) override {
    ARROW_RETURN_NOT_OK(zones_.Load(*batch));
    const Fragment fragment(batch);
    const auto view_of = [&](int i) -> const ColumnView& { return fragment.column(i); };
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      line_ = count_++ == 0 ? std::string_view(frame_.start) : frame_.between_rows;
      rows_.Append(view_of, row, line_);
      if (context_.is_terminal) line_ = JsonForDisplay(line_);
      ARROW_RETURN_NOT_OK(context_.output->Write(line_ += frame_.after_each_row));
    }
    return arrow::Status::OK();
  }

  arrow::Status Finish() override { return context_.output->Write(frame_.end(count_)); }

 private:
  WriterContext context_;
  JsonFrame frame_;
  ZoneOffsets zones_;
  JsonRows rows_;
  std::string line_;
  int64_t count_ = 0;
};

}  // namespace

MadeWriter MakeJsonWriter(const WriterContext& context, JsonFrame frame) {
  return std::make_unique<JsonWriter>(context, std::move(frame));
}

}  // namespace hayfork
