#include "engine/datasets/source_rows.h"

#include <algorithm>
#include <thread>
#include <utility>

#include <arrow/buffer.h>
#include <arrow/io/file.h>
#include <arrow/record_batch.h>
#include <boost/algorithm/string/replace.hpp>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/storage/temporary_folder.h"
#include "engine/datasets/parquet_files.h"
#include "engine/datasets/refresh_sql.h"
#include "engine/datasets/selection.h"
#include "engine/datasets/text_source.h"
#include "engine/datasets/time_column.h"
#include "stores/memory/memory_table.h"

namespace hayfork {
namespace {

std::string WholeInput() { return fmt::format("SELECT * FROM {}", kInputTable); }

/// Copies one of a remote source's files to `path`, because DuckDB's readers take only local files.
arrow::Result<FileInfo> Download(const DatasetFiles& remote, const FileInfo& file,
                                 const std::string& path) {
  constexpr int64_t kBlockBytes = 16 << 20;
  const std::string place = fmt::format("cannot keep a copy of \"{}\" in TMPDIR", file.path);
  ARROW_ASSIGN_OR_RAISE(const auto output, At(place, arrow::io::FileOutputStream::Open(path)));
  ARROW_ASSIGN_OR_RAISE(const auto input, remote.file_system.Open(file, remote.counters));
  for (int64_t done = 0; done < file.size; done += kBlockBytes) {
    ARROW_ASSIGN_OR_RAISE(
        const auto block,
        input->Read({done, std::min(kBlockBytes, file.size - done)}, remote.counters));
    ARROW_RETURN_NOT_OK(At(place, output->Write(block)));
  }
  ARROW_RETURN_NOT_OK(input->CheckUnchanged(remote.counters));
  ARROW_RETURN_NOT_OK(At(place, output->Close()));
  return LocalFileSystem().Stat(path, remote.counters);
}

}  // namespace

arrow::Result<std::shared_ptr<const Table>> SourceRows::AsTable() const {
  ARROW_ASSIGN_OR_RAISE(TableDefinition definition, DefineTable(schema->fields(), {}, {}));
  ARROW_ASSIGN_OR_RAISE(const auto empty, MakeMemoryTable(std::move(definition)));
  return empty->Apply({.append = batches, .borrowed = true});
}

bool SameColumns(const arrow::Schema& a, const arrow::Schema& b) {
  return std::ranges::equal(a.fields(), b.fields(), [](const auto& x, const auto& y) {
    return x->name() == y->name() && x->type()->Equals(y->type());
  });
}

SourceReader::SourceReader(Engine& engine, const DatasetSpec& dataset,
                           std::shared_ptr<Execution> execution, std::string task,
                           FileStore::Warner warn)
    : engine_(engine),
      dataset_(dataset),
      execution_(std::move(execution)),
      task_(std::move(task)),
      warn_(std::move(warn)) {}

void SourceReader::Report(int64_t done, int64_t total) const {
  if (engine_.options.on_progress) engine_.options.on_progress({task_, done, total});
}

arrow::Result<SourceRows> SourceReader::Read(const DatasetFiles& source, const GuestFilter& guest) {
  ARROW_ASSIGN_OR_RAISE(SourceRows rows, ReadFiles(source, {}));
  if (guest.sql.empty()) return rows;
  ARROW_ASSIGN_OR_RAISE(SourceRows passed, At("refresh_sql", FilterAsGuest(rows, guest)));
  passed.metadata_columns = std::move(rows.metadata_columns);
  return passed;
}

arrow::Result<SourceRows> SourceReader::ReadChosen(const DatasetFiles& source,
                                                   std::span<const size_t> chosen,
                                                   const arrow::Schema& columns) {
  if (chosen.empty()) return SourceRows{.schema = arrow::schema(columns.fields())};
  if (chosen.size() == source.files.size()) chosen = {};
  if (source.format != FileFormat::kParquet && !chosen.empty()) {
    // Text files have no footers, so the others are read only if these few lack a column, or
    // suggest another type for one.
    DatasetFiles few = source;
    few.files.clear();
    for (const size_t file : chosen) few.files.push_back(source.files[file]);
    arrow::Result<SourceRows> rows = ReadFiles(few, {});
    if (rows.ok() && SameColumns(*rows->schema, columns)) return rows;
  }
  ARROW_ASSIGN_OR_RAISE(SourceRows rows, ReadFiles(source, chosen));
  if (SameColumns(*rows.schema, columns)) return rows;
  return Invalid("{}: the columns have changed, so rows cannot be appended; ask for a full refresh",
                 source.root);
}

arrow::Result<SourceRows> SourceReader::ReadFiles(const DatasetFiles& source,
                                                  std::span<const size_t> chosen) {
  Report(0, 0);
  if (source.format == FileFormat::kParquet) return ReadParquet(source, chosen);
  if (!source.file_system.is_remote()) return ReadText(source, source.files, chosen, warn_);

  // With the size of a block, this bounds the memory used.
  constexpr int kFilesAtOnce = 16;
  ARROW_ASSIGN_OR_RAISE(const auto folder, At(source.root, MakeTemporaryFolder("download")));
  std::vector<FileInfo> copies(source.files.size());
  ARROW_RETURN_NOT_OK(ParallelFor(std::ssize(copies), kFilesAtOnce, [&](int64_t i) {
    // A key may hold `..`, or a name too long for a disk, so none of it is kept.
    const std::string path =
        fmt::format("{}/{}.copy{}", *folder, i, CompressionEnding(source.files[i].path));
    return Download(source, source.files[i], path).Value(&copies[i]);
  }));
  const auto with_remote_paths = [&](std::string message) {
    for (size_t i = 0; i < copies.size(); ++i)
      boost::replace_all(message, copies[i].path, source.files[i].path);
    return boost::replace_all_copy(message, *folder, source.root);
  };
  const auto warn = [&](const std::string& warning) { warn_(with_remote_paths(warning)); };
  arrow::Result<SourceRows> rows = ReadText(source, copies, chosen, warn);
  if (rows.ok()) return rows;
  return rows.status().WithMessage(with_remote_paths(rows.status().message()));
}

arrow::Result<SourceRows> SourceReader::ReadParquet(const DatasetFiles& source,
                                                    std::span<const size_t> chosen) {
  const std::shared_ptr<const ReadContext> context = execution_->NewContext();
  ARROW_ASSIGN_OR_RAISE(ParquetFiles files,
                        ParquetFiles::OpenListed(*engine_.files, source, *context));
  const auto wanted = std::make_shared<const RowSet>(files.RowsOf(chosen));
  const arrow::Schema& schema = *files.table->definition()->schema;
  Selection selection = Selection::Of(schema, std::string(kInputTable));
  ARROW_ASSIGN_OR_RAISE(const bool converts, ApplyDeclaredTypes(engine_.duck, source.spec.columns,
                                                                /*from_text=*/false, selection));

  SourceRows rows;
  const RefreshSpec& refresh = dataset_.refresh;
  if (converts || !dataset_.refresh_sql.empty() || refresh.data_window ||
      refresh.retention_period) {
    const std::shared_ptr<Execution> execution = execution_->Fork();
    execution->sources().SetInput({.table = files.table, .rows = wanted});
    const std::string sql = converts ? selection.Sql() : WholeInput();
    ARROW_ASSIGN_OR_RAISE(rows, At(source.root, QueryFiltered(execution, sql, refresh.data_window,
                                                              dataset_.refresh_sql)));
  } else {
    ARROW_ASSIGN_OR_RAISE(const auto columns, At(source.root, ColumnsFor(schema)));
    rows = {.schema = arrow::schema(columns), .as_read = true};
    const auto report = [&, total = wanted->CountRows()](int64_t done) { Report(done, total); };
    ARROW_ASSIGN_OR_RAISE(rows.batches, files.Load(*wanted, context, report));
  }
  rows.metadata_columns = std::move(files.source.metadata_columns);
  return rows;
}

arrow::Result<SourceRows> SourceReader::ReadText(const DatasetFiles& source,
                                                 std::span<const FileInfo> local,
                                                 std::span<const size_t> chosen,
                                                 const FileStore::Warner& warn) {
  const std::shared_ptr<Execution> execution = execution_->Fork();
  ARROW_ASSIGN_OR_RAISE(
      TextQuery query,
      OpenDatasetText(
          engine_.duck, *execution,
          {.source = source, .local_files = local, .chosen = chosen, .is_read_once = true}));
  for (const std::string& warning : query.text->warnings) warn(warning);
  arrow::Result<SourceRows> rows =
      QueryFiltered(execution, query.sql, dataset_.refresh.data_window, dataset_.refresh_sql);
  ARROW_RETURN_NOT_OK(At(source.root, query.text->WithOriginalPaths(rows.status())));
  ARROW_RETURN_NOT_OK(At(source.root, RefuseSocrata(source.spec.json, *rows->schema)));
  rows->metadata_columns = std::move(query.metadata_columns);
  return rows;
}

arrow::Result<SourceRows> SourceReader::QueryFiltered(const std::shared_ptr<Execution>& execution,
                                                      std::string sql,
                                                      std::optional<RefreshSpec::Duration> window,
                                                      const std::string& refresh_sql) const {
  const auto is_older = [&](RefreshSpec::Duration age) -> arrow::Result<std::string> {
    ARROW_ASSIGN_OR_RAISE(const auto columns, engine_.duck.Columns(execution, sql));
    ARROW_ASSIGN_OR_RAISE(const TimeColumn time, TimeColumn::Find(dataset_.refresh, *columns));
    return time.IsOlderThan(age);
  };
  if (window) {
    ARROW_ASSIGN_OR_RAISE(const std::string outside, is_older(*window));
    sql = fmt::format("SELECT * FROM ({}) WHERE NOT ({})", sql, outside);
  }
  if (!refresh_sql.empty()) {
    ARROW_ASSIGN_OR_RAISE(sql, RefreshQuery(dataset_.name, refresh_sql, sql));
  }
  if (const auto period = dataset_.refresh.retention_period) {
    ARROW_ASSIGN_OR_RAISE(const std::string expired, is_older(*period));
    sql = fmt::format("SELECT * FROM ({}) WHERE ({}) IS NOT TRUE", sql, expired);
  }
  return Query(execution, sql);
}

arrow::Result<SourceRows> SourceReader::FilterAsGuest(const SourceRows& rows,
                                                      const GuestFilter& guest) {
  const auto execution =
      std::make_shared<Execution>(engine_.catalog.Pin(), engine_.files, Settings{.guest = true},
                                  std::vector<Value>(), Stopwatch());
  ARROW_ASSIGN_OR_RAISE(auto table, rows.AsTable());
  execution->sources().SetInput({.table = std::move(table)});
  const auto deadline = std::chrono::steady_clock::now() + guest.timeout;
  const std::jthread watcher([&](const std::stop_token& done) {
    for (; !done.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
      if (!execution_->cancelled() && std::chrono::steady_clock::now() < deadline) continue;
      execution->Cancel();
      engine_.duck.InterruptCancelled();
    }
  });
  arrow::Result<SourceRows> passed = QueryFiltered(execution, WholeInput(), {}, guest.sql);
  if (!passed.status().IsCancelled() || execution_->cancelled()) return passed;
  return Invalid("it took longer than a client's query may");
}

arrow::Result<SourceRows> SourceReader::QueryOver(const SourceRows& rows, const std::string& sql,
                                                  const TablePtr& other) const {
  const std::shared_ptr<Execution> execution = execution_->Fork();
  ARROW_ASSIGN_OR_RAISE(auto table, rows.AsTable());
  execution->sources().SetInput({.table = std::move(table)});
  if (!other) return Query(execution, sql);
  return Query(execution, fmt::format("WITH {} AS (FROM {}) {}", kOtherRows,
                                      execution->sources().AddSource({.table = other}), sql));
}

arrow::Result<SourceRows> SourceReader::Query(const std::shared_ptr<Execution>& execution,
                                              const std::string& sql) const {
  ARROW_ASSIGN_OR_RAISE(
      const auto cursor,
      engine_.duck.Query(execution, sql, {.stored_types = true, .generated = true}));
  ARROW_ASSIGN_OR_RAISE(const auto columns, ColumnsFor(*cursor->schema()));
  SourceRows rows{.schema = arrow::schema(columns)};
  for (int64_t done = 0;;) {
    ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::RecordBatch> batch, cursor->NextBatch());
    if (!batch) return rows;
    done += batch->num_rows();
    Report(done, 0);
    rows.batches.push_back(std::move(batch));
  }
}

}  // namespace hayfork
