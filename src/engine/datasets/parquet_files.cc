#include "engine/datasets/parquet_files.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <numeric>
#include <utility>

#include <arrow/api.h>

#include "core/base/parallel.h"
#include "core/scan/table_scan.h"
#include "core/storage/path.h"

namespace hayfork {
namespace {

/// A remote load has more threads than cores, since most of them wait for storage.
constexpr int kRemoteLoadThreads = 16;

/// Copies an array into buffers of the exact size. The decoder's buffers lie among its scratch
/// memory, which their pool could never give back if they were kept.
arrow::Result<std::shared_ptr<arrow::ArrayData>> Compact(const arrow::ArrayData& data) {
  std::shared_ptr<arrow::ArrayData> copy = data.Copy();
  if (!copy->buffers.empty() && copy->GetNullCount() == 0) copy->buffers.front() = nullptr;
  for (auto& buffer : copy->buffers) {
    if (!buffer) continue;
    ARROW_ASSIGN_OR_RAISE(buffer,
                          buffer->CopySlice(0, buffer->size(), arrow::system_memory_pool()));
  }
  for (auto& child : copy->child_data) {
    ARROW_ASSIGN_OR_RAISE(child, Compact(*child));
  }
  return copy;
}

arrow::Result<std::shared_ptr<arrow::RecordBatch>> Compact(const arrow::RecordBatch& batch) {
  arrow::ArrayDataVector columns;
  for (const auto& column : batch.column_data()) {
    ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), Compact(*column));
  }
  return arrow::RecordBatch::Make(batch.schema(), batch.num_rows(), std::move(columns));
}

}  // namespace

arrow::Result<ParquetFiles> ParquetFiles::Open(const DatasetFiles& files, const Opener& open) {
  const SourceSpec& spec = files.spec;
  FileSource source{.paths = {files.path},
                    .storage_options = spec.storage_options,
                    .extension = spec.extension,
                    .hive_partitioning = spec.hive_partitioning};
  if (!spec.index_dir.empty()) {
    ARROW_ASSIGN_OR_RAISE(source.index_dir, NormalizePath(spec.index_dir));
  }
  ARROW_ASSIGN_OR_RAISE(auto table, open(source));
  source.metadata_columns = MetadataColumnsToAdd(spec, [&](std::string_view name) {
    return table->definition()->FindColumn(name).has_value();
  });
  if (!source.metadata_columns.empty()) {
    ARROW_ASSIGN_OR_RAISE(table, open(source));
  }
  return ParquetFiles{std::move(source), std::move(table)};
}

arrow::Result<ParquetFiles> ParquetFiles::OpenListed(FileStore& store, const DatasetFiles& files,
                                                     const ReadContext& context) {
  ARROW_ASSIGN_OR_RAISE(const auto storage,
                        store.storage().For(files.path, files.spec.storage_options));
  ARROW_ASSIGN_OR_RAISE(const auto layout, FileLayout::Make(storage, files.files, std::nullopt,
                                                            store.stale_files(), context));
  return Open(files, [&](const FileSource& source) {
    return FolderTable::Make(source, {.root = files.root}, layout);
  });
}

RowSet ParquetFiles::RowsOf(std::span<const size_t> chosen) const {
  if (chosen.empty()) return RowSet({0, table->row_limit()});
  RowSet rows;
  for (const size_t file : chosen) rows.Add(table->layout().file_rows()[file]);
  return rows;
}

arrow::Result<arrow::RecordBatchVector> ParquetFiles::Load(
    const RowSet& rows, std::shared_ptr<const ReadContext> context,
    const std::function<void(int64_t)>& progress) const {
  std::vector<int> columns(table->definition()->schema->num_fields());
  std::iota(columns.begin(), columns.end(), 0);
  ARROW_ASSIGN_OR_RAISE(const auto scan, Scan(ScanPlan::ForRows(table, rows), std::move(columns),
                                              std::move(context)));
  const size_t useful = table->layout().storage().is_remote() ? kRemoteLoadThreads : 1;
  const auto threads =
      static_cast<int>(std::min(std::max<size_t>(CoreCount(), useful), scan->max_threads()));
  std::mutex mutex;  // guards the next two
  std::map<size_t, arrow::RecordBatchVector> by_part;
  int64_t done = 0;
  ARROW_RETURN_NOT_OK(ParallelFor(threads, threads, [&](int64_t) -> arrow::Status {
    for (TableScan::Position position;;) {
      ARROW_ASSIGN_OR_RAISE(const std::optional<ScannedRows> scanned, scan->Next(&position));
      if (!scanned) break;
      for (const auto& batch : scanned->batches) {
        ARROW_ASSIGN_OR_RAISE(auto kept, Compact(*batch));
        const std::scoped_lock lock(mutex);
        by_part[position.part].push_back(std::move(kept));
        progress(done += batch->num_rows());
      }
    }
    // The pool keeps freed memory for each thread.
    arrow::default_memory_pool()->ReleaseUnused();
    return arrow::Status::OK();
  }));
  arrow::RecordBatchVector batches;
  for (auto& [part, kept] : by_part) std::ranges::move(kept, std::back_inserter(batches));
  return batches;
}

}  // namespace hayfork
