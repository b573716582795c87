#include "order_rows.h"

#include <arrow/api.h>
#include <arrow/io/file.h>
#include <parquet/arrow/reader.h>

#include "core/base/error.h"

namespace hayfork::bench {
namespace {

template <typename ArrayType>
arrow::Result<const ArrayType*> Column(const arrow::RecordBatch& batch, const std::string& name) {
  const auto* column = dynamic_cast<const ArrayType*>(batch.GetColumnByName(name).get());
  if (column != nullptr) return column;
  return Invalid("the orders have no {} column \"{}\"", ArrayType::TypeClass::type_name(), name);
}

}  // namespace

arrow::Result<std::shared_ptr<arrow::Table>> ReadParquet(const std::string& file) {
  ARROW_ASSIGN_OR_RAISE(auto input, arrow::io::ReadableFile::Open(file));
  ARROW_ASSIGN_OR_RAISE(auto reader, parquet::arrow::OpenFile(input, arrow::default_memory_pool()));
  return reader->ReadTable();
}

arrow::Result<std::vector<Order>> OrderRows(const arrow::Table& table) {
  std::vector<Order> rows;
  rows.reserve(table.num_rows());
  arrow::TableBatchReader reader(table);
  ARROW_ASSIGN_OR_RAISE(const auto batches, reader.ToRecordBatches());
  for (const auto& batch : batches) {
    ARROW_ASSIGN_OR_RAISE(auto* order_id, Column<arrow::Int64Array>(*batch, "order_id"));
    ARROW_ASSIGN_OR_RAISE(auto* customer_id, Column<arrow::Int64Array>(*batch, "customer_id"));
    ARROW_ASSIGN_OR_RAISE(auto* email, Column<arrow::StringArray>(*batch, "email"));
    ARROW_ASSIGN_OR_RAISE(auto* region, Column<arrow::StringArray>(*batch, "region"));
    ARROW_ASSIGN_OR_RAISE(auto* seq, Column<arrow::Int32Array>(*batch, "seq"));
    ARROW_ASSIGN_OR_RAISE(auto* status, Column<arrow::StringArray>(*batch, "status"));
    ARROW_ASSIGN_OR_RAISE(auto* amount, Column<arrow::Decimal128Array>(*batch, "amount"));
    ARROW_ASSIGN_OR_RAISE(auto* created_at, Column<arrow::TimestampArray>(*batch, "created_at"));
    for (int64_t i = 0; i < batch->num_rows(); ++i) {
      rows.push_back({order_id->Value(i), customer_id->Value(i), email->GetView(i),
                      region->GetView(i), seq->Value(i), status->GetView(i),
                      static_cast<int64_t>(arrow::Decimal128(amount->GetValue(i)).low_bits()),
                      created_at->Value(i)});
    }
  }
  return rows;
}

}  // namespace hayfork::bench
