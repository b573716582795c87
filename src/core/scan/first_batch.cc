#include "core/scan/first_batch.h"

namespace hayfork {

arrow::Result<std::shared_ptr<arrow::RecordBatch>> ReadFirstBatch(PartReader& reader) {
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const std::optional<ScannedRows> scanned, reader.Next());
    if (!scanned) return nullptr;
    if (!scanned->batches.empty()) return scanned->batches.front();
  }
}

arrow::Result<std::shared_ptr<arrow::RecordBatch>> ReadFirstBatch(KeyScan& scan,
                                                                  const ScanRequest& request) {
  for (size_t part = 0; part < scan.part_count(); ++part) {
    ARROW_ASSIGN_OR_RAISE(auto batch, ReadFirstBatch(*scan.Read(part, request)));
    if (batch) return batch;
  }
  return nullptr;
}

}  // namespace hayfork
