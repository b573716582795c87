#include "support/write_parquet.h"

#include <algorithm>
#include <filesystem>
#include <numeric>

#include <arrow/api.h>
#include <arrow/io/file.h>
#include <parquet/arrow/writer.h>

#include "core/scan/table_scan.h"
#include "core/table/conform.h"

namespace hayfork {

arrow::Status WriteParquet(const arrow::Table& rows, const std::string& path,
                           const ParquetShape& shape) {
  parquet::WriterProperties::Builder properties;
  properties.max_rows_per_page(shape.page_rows)->write_batch_size(shape.page_rows);
  if (!shape.dictionary) properties.disable_dictionary();
  if (shape.v2_pages) properties.data_page_version(parquet::ParquetDataPageVersion::V2);
  std::filesystem::create_directories(std::filesystem::path(path).parent_path());
  ARROW_ASSIGN_OR_RAISE(const auto file, arrow::io::FileOutputStream::Open(path));
  ARROW_RETURN_NOT_OK(parquet::arrow::WriteTable(
      rows, arrow::default_memory_pool(), file, shape.group_rows, properties.build(),
      parquet::ArrowWriterProperties::Builder().store_schema()->build()));
  return file->Close();
}

bool ParquetKeeps(const arrow::DataType& type) {
  if (type.id() == arrow::Type::TIMESTAMP) {
    return static_cast<const arrow::TimestampType&>(type).unit() != arrow::TimeUnit::SECOND;
  }
  // Arrow cannot read back a fixed-size list that is NULL.
  if (type.id() == arrow::Type::INTERVAL_MONTH_DAY_NANO || arrow::is_union(type.id()) ||
      type.id() == arrow::Type::FIXED_SIZE_LIST) {
    return false;
  }
  return std::ranges::all_of(type.fields(),
                             [](const auto& member) { return ParquetKeeps(*member->type()); });
}

arrow::Result<std::shared_ptr<arrow::Table>> StoredRows(const std::shared_ptr<const Table>& table) {
  const std::shared_ptr<arrow::Schema>& schema = table->definition()->schema;
  std::vector<int> columns(schema->num_fields());
  std::iota(columns.begin(), columns.end(), 0);
  ARROW_ASSIGN_OR_RAISE(ScanPlan plan, Prune(table, {}, {}, nullptr));
  ARROW_ASSIGN_OR_RAISE(const auto scan, Scan(std::move(plan), columns, nullptr));
  arrow::RecordBatchVector batches;
  for (TableScan::Position position;;) {
    ARROW_ASSIGN_OR_RAISE(const std::optional<ScannedRows> next, scan->Next(&position));
    if (!next) return arrow::Table::FromRecordBatches(schema, batches);
    for (const auto& batch : next->batches) {
      ARROW_ASSIGN_OR_RAISE(batches.emplace_back(), Conform(*batch, schema));
    }
  }
}

}  // namespace hayfork
