#include <arrow/io/interfaces.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

#include "format/result_writer.h"

namespace hayfork {
namespace {

class ArrowWriter final : public ResultWriter {
 public:
  explicit ArrowWriter(std::shared_ptr<arrow::ipc::RecordBatchWriter> writer)
      : writer_(std::move(writer)) {}

  arrow::Status Write(const std::shared_ptr<arrow::RecordBatch>& batch) override {
    return writer_->WriteRecordBatch(*batch);
  }
  arrow::Status Finish() override { return writer_->Close(); }

 private:
  std::shared_ptr<arrow::ipc::RecordBatchWriter> writer_;
};

}  // namespace

MadeWriter MakeArrowWriter(const WriterContext& context) {
  // Readers of a file seek to its footer, which readers of a pipe cannot.
  ARROW_ASSIGN_OR_RAISE(auto writer,
                        context.is_own_file
                            ? arrow::ipc::MakeFileWriter(context.output, context.schema)
                            : arrow::ipc::MakeStreamWriter(context.output, context.schema));
  return std::make_unique<ArrowWriter>(std::move(writer));
}

}  // namespace hayfork
