#include "sql/run/change_table.h"

#include <utility>

#include <arrow/util/byte_size.h>

#include "stores/durable_table.h"

namespace hayfork {

WriteContext ContextToWrite(Engine& engine, const Execution& execution, const TableName& name) {
  WriteContext context{.io = engine.files->NewContext(execution.CancelCheck()),
                       .sync = execution.settings().synchronous,
                       .memory_bytes = execution.settings().index_memory};
  if (engine.options.on_progress) {
    context.on_progress = [&engine, &name](std::string_view verb, int64_t done, int64_t total) {
      engine.options.on_progress({fmt::format("{} {}", verb, name.ToString()), done, total});
    };
  }
  return context;
}

arrow::Status ChangeTable(Engine& engine, Execution& execution, const TableName& name,
                          const TableEdit& change) {
  const WriteContext context = ContextToWrite(engine, execution, name);
  bool wants_compaction = false;
  const auto write = [&](const std::shared_ptr<const CatalogSnapshot>& catalog)
      -> arrow::Result<Catalog::EntryPtr> {
    ARROW_ASSIGN_OR_RAISE(const CatalogEntry* entry, catalog->GetWritable(name));
    execution.Repin(catalog);
    ARROW_ASSIGN_OR_RAISE(WritableTablePtr table,
                          AtTable(name, change(*entry->writable(), context)));
    if (table.get() == entry->writable()) return catalog->entries.at(name.Key());
    // A durable table has it in its log by now.
    if (table->durable() == nullptr && execution.cancelled()) return Cancelled();
    wants_compaction = table->durable() != nullptr && table->durable()->wants_compaction();
    return entry->WithVersion(std::move(table));
  };
  ARROW_RETURN_NOT_OK(engine.catalog.Write(name, execution.CancelCheck(), write));
  if (wants_compaction) engine.compaction.Notify(name);
  return arrow::Status::OK();
}

arrow::Status ReadInChunks(
    Cursor& cursor, const Table& table, const WriteContext& context,
    const std::function<arrow::Status(arrow::RecordBatchVector, int64_t rows_before)>& take) {
  constexpr int64_t kChunkRows = int64_t{1} << 20;
  // A store may sort a chunk, encode it and index it, each of which takes about as much again.
  const int64_t chunk_bytes = context.memory_bytes / 8;
  arrow::RecordBatchVector chunk;
  int64_t before = 0;
  int64_t rows = 0;
  int64_t bytes = 0;
  while (true) {
    ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::RecordBatch> batch, cursor.NextBatch());
    if (!batch) return take(std::move(chunk), before);
    if (!table.lies_in_memory() && (rows >= kChunkRows || bytes >= chunk_bytes)) {
      ARROW_RETURN_NOT_OK(take(std::exchange(chunk, {}), before));
      before += std::exchange(rows, 0);
      bytes = 0;
      context.Report("writing", before, 0);
    }
    rows += batch->num_rows();
    bytes += arrow::util::TotalBufferSize(*batch);
    chunk.push_back(std::move(batch));
  }
}

}  // namespace hayfork
