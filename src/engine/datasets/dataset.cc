#include "engine/datasets/dataset.h"

#include <utility>

#include <arrow/api.h>

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/storage/file_metadata.h"
#include "core/storage/temporary_folder.h"
#include "engine/datasets/parquet_files.h"
#include "engine/datasets/refresh_sql.h"
#include "engine/datasets/selection.h"
#include "engine/datasets/text_source.h"
#include "engine/datasets/time_column.h"
#include "engine/internals.h"
#include "sql/engine.h"
#include "sql/guest/guest_policy.h"
#include "sql/run/definitions.h"
#include "sql/run/index_files.h"
#include "stores/changes.h"
#include "stores/memory/memory_table.h"

namespace hayfork {
namespace {

/// True for a row whose `key` kOtherRows has in a row of a later time.
std::string HasLaterVersion(const std::vector<std::string>& key, const TimeColumn& time) {
  std::string columns = time.value() + R"( AS "hayfork time")";
  std::string condition = time.value() + R"( < "hayfork time")";
  for (size_t i = 0; i < key.size(); ++i) {
    columns += fmt::format(R"(, {} AS "hayfork key {}")", Quote(key[i], '"'), i);
    condition += fmt::format(R"( AND {} = "hayfork key {}")", Quote(key[i], '"'), i);
  }
  return fmt::format("EXISTS (SELECT 1 FROM (SELECT {} FROM {}) WHERE {})", columns, kOtherRows,
                     condition);
}

/// A table for rows of `schema`, with the dataset's keys, indexes and NOT NULL constraints.
arrow::Result<WritableTablePtr> EmptyTableFor(const DatasetSpec& spec,
                                              const arrow::Schema& schema) {
  arrow::FieldVector fields = schema.fields();
  for (auto& field : fields) {
    for (const ColumnSpec& column : spec.source.columns) {
      if (!column.nullable && SameName(column.name, field->name()))
        field = field->WithNullable(false);
    }
  }
  ARROW_ASSIGN_OR_RAISE(TableDefinition definition, DefineTable(fields, {}, spec.load.table));
  definition.read_only_reason = spec.load.read_only_reason;
  return MakeMemoryTable(std::move(definition));
}

}  // namespace

Dataset::Dataset(Database database, DatasetSpec spec, std::string pod_folder, std::string task,
                 FileStore::Warner warn)
    : database_(std::move(database)),
      engine_(*Internals::EngineOf(database_)),
      spec_(std::move(spec)),
      pod_folder_(std::move(pod_folder)),
      task_(std::move(task)),
      warn_(std::move(warn)),
      root_(std::make_shared<Execution>(std::make_shared<CatalogSnapshot>(), engine_.files,
                                        Settings(), std::vector<Value>(), Stopwatch(),
                                        &engine_.duck)) {}

TableName TableNameOf(const PodName& name) {
  return {name.schema.empty() ? std::string(kDefaultSchema) : name.schema, name.table};
}

void Dataset::Cancel() {
  root_->Cancel();
  engine_.duck.InterruptCancelled();
}

std::shared_ptr<Execution> Dataset::Begin() const {
  std::shared_ptr<Execution> execution = root_->Fork();
  execution->Repin(engine_.catalog.Pin());
  return execution;
}

arrow::Result<DatasetFiles> Dataset::List() {
  if (checked_) {
    DatasetFiles source = *std::move(checked_);
    checked_.reset();
    return source;
  }
  return FindSource(engine_.files->storage(), counters_, spec_.source, pod_folder_);
}

arrow::Status Dataset::CheckSource() {
  ARROW_ASSIGN_OR_RAISE(DatasetFiles source, List());
  checked_.emplace(std::move(source));
  return arrow::Status::OK();
}

arrow::Status Dataset::CheckRequest(const RefreshRequest& request) const {
  if (spec_.accelerated) {
    if (request.mode == RefreshMode::kAppend && spec_.refresh.time_column.empty()) {
      return Invalid("an append needs the dataset's time_column");
    }
    // No later append would bring the rows that it left out.
    if (!request.guest.sql.empty() &&
        request.mode.value_or(spec_.refresh.mode) == RefreshMode::kAppend) {
      return Invalid("a refresh_sql for this once needs the refresh_mode full");
    }
    if (request.guest.sql.empty()) return arrow::Status::OK();
    // Any other fault shows when the refresh runs.
    const arrow::Status read = ReadQuery(engine_.duck, request.guest.sql, {.guest = true}).status();
    return IsForbidden(read) ? read : arrow::Status::OK();
  }
  const std::shared_ptr<Execution> execution = Begin();
  if (const auto files = execution->sources().FindFiles(name());
      files && request.guest.sql.empty()) {
    ARROW_ASSIGN_OR_RAISE(const auto table, execution->sources().OpenFiles(*files));
    if (!table->indexes().empty()) return arrow::Status::OK();
    return Invalid("it is not accelerated, and has no indexes to update");
  }
  return Invalid("it is not accelerated");
}

arrow::Result<bool> Dataset::Refresh(const RefreshRequest& request) try {
  ARROW_ASSIGN_OR_RAISE(const DatasetFiles source, List());
  std::set<std::string> files;
  for (const FileInfo& file : source.files) files.insert(AppendLog::VersionKey(file));
  const RefreshMode mode =
      request.mode.value_or(holds_guest_rows_ ? RefreshMode::kFull : spec_.refresh.mode);
  const bool append = exists_ && mode == RefreshMode::kAppend;
  // Files that look the same may give other rows by now. A window that moves on only takes rows
  // away, which an append never does.
  const bool read_all = request.force || !spec_.refresh.skips_unchanged ||
                        !DependsOnlyOnFiles(engine_.duck, spec_.name, spec_.refresh_sql) ||
                        (spec_.refresh.data_window && !append);
  bool changed = read_all || files != files_read_;
  if (!spec_.accelerated) {
    ARROW_ASSIGN_OR_RAISE(changed, RefreshInPlace(source, changed));
  } else if (changed) {
    SourceReader reader(engine_, spec_, Begin(), task_, warn_);
    ARROW_RETURN_NOT_OK(append ? Append(reader, source, read_all)
                               : Replace(reader, source, request.guest));
    if (!append) holds_guest_rows_ = !request.guest.sql.empty();
  }
  exists_ = true;
  // After a refresh on other terms than the pod's, the next one reads everything.
  const bool usual = !holds_guest_rows_ &&
                     (request.mode != RefreshMode::kAppend || request.mode == spec_.refresh.mode);
  files_read_ = usual ? std::move(files) : std::set<std::string>();
  return changed;
} catch (const std::bad_alloc&) {
  return OutOfMemory();
}

arrow::Result<bool> Dataset::RefreshInPlace(const DatasetFiles& source, bool changed) {
  if (source.format == FileFormat::kParquet) {
    if (exists_) return UpdateIndexes();
    ARROW_RETURN_NOT_OK(AttachParquet(source));
    return true;
  }
  if (source.file_system.is_remote()) {
    return Invalid(
        "\"{}\" is not Parquet, which alone is read remotely in place; add an acceleration "
        "block to load it",
        source.root);
  }
  if (!changed) return false;
  if (!copies_folder_) copies_folder_ = MakeTemporaryFolder("dataset").ValueOr(nullptr);
  ARROW_ASSIGN_OR_RAISE(const CatalogEntry view,
                        MakeTextView(engine_, Begin(), name(), source, copies_folder_, warn_));
  ARROW_RETURN_NOT_OK(CreateEntry(engine_, view, IfExists()));
  return true;
}

arrow::Status Dataset::AttachParquet(const DatasetFiles& files) {
  const auto open = [&](const FileSource& source) {
    return engine_.files->Open(source, {}, *root_->NewContext());
  };
  ARROW_ASSIGN_OR_RAISE(ParquetFiles opened, ParquetFiles::Open(files, open));
  Selection selection = Selection::Of(*opened.table->definition()->schema, "");
  ARROW_ASSIGN_OR_RAISE(const bool converts, ApplyDeclaredTypes(engine_.duck, spec_.source.columns,
                                                                /*from_text=*/false, selection));
  if (converts) {
    return Invalid(
        "columns: a declared type is not the one that \"{}\" has, and Parquet that is read in "
        "place is not converted; add an acceleration block, or cast the column in a view",
        files.root);
  }
  return CreateEntry(engine_, {name(), FilesInPlace{std::move(opened.source), opened.table}});
}

arrow::Result<bool> Dataset::UpdateIndexes() {
  const RowsResult done = RunUpdateIndexes(engine_, *Begin(), {.table = name()});
  if (done.status().IsKeyError()) return false;  // It has none.
  ARROW_RETURN_NOT_OK(done);
  return std::ranges::any_of((*done)->columns(), [](const auto& count) {
    return static_cast<const arrow::Int64Array&>(*count).Value(0) > 0;
  });
}

arrow::Status Dataset::Replace(SourceReader& reader, const DatasetFiles& source,
                               const GuestFilter& guest) {
  ARROW_ASSIGN_OR_RAISE(const SourceRows rows, reader.Read(source, guest));
  if (root_->cancelled()) return Cancelled();
  const RefreshSpec& refresh = spec_.refresh;
  if (refresh.keeps_columns && guest.sql.empty() && first_columns_ &&
      !SameColumns(*rows.schema, *first_columns_)) {
    return Invalid(
        "{}: the columns have changed; load the pod again, or set on_schema_change to "
        "drop_and_recreate",
        source.root);
  }
  std::optional<AppendLog> log;
  if (refresh.mode == RefreshMode::kAppend || AppendLog::GoesByFile(refresh, rows)) {
    ARROW_ASSIGN_OR_RAISE(log, AppendLog::Start(reader, rows, source.files));
  } else if (spec_.load.read_only_reason.empty() && !refresh.time_column.empty()) {
    // An append may be asked for once clients have changed the rows. It will report any error.
    if (auto started = AppendLog::Start(reader, rows, source.files); started.ok())
      log = *std::move(started);
  }
  const auto make = [&]() -> arrow::Result<WritableTablePtr> {
    ARROW_ASSIGN_OR_RAISE(const auto empty, EmptyTableFor(spec_, *rows.schema));
    ARROW_ASSIGN_OR_RAISE(const Change change, PlanRows(reader, empty, rows, refresh.mode));
    if (engine_.options.on_progress && !empty->indexes().empty())
      engine_.options.on_progress({.task = "indexing " + name().ToString()});
    ARROW_ASSIGN_OR_RAISE(auto table, empty->Apply(change));
    // Only now, as a row that retention_sql deletes may first have to replace an older version.
    if (refresh.retention_sql.empty()) return table;
    ARROW_ASSIGN_OR_RAISE(const Change expiry, PlanExpiry(table));
    return table->Apply(expiry);
  };
  const bool filtered = source.format == FileFormat::kParquet && !spec_.refresh_sql.empty();
  ARROW_RETURN_NOT_OK(At(source.root + (filtered ? " after refresh_sql" : ""),
                         CreateTable(engine_, root_->Fork(), name(), IfExists(), make)));
  log_ = std::move(log);
  if (!first_columns_ && guest.sql.empty()) first_columns_ = rows.schema;
  return arrow::Status::OK();
}

arrow::Status Dataset::Append(SourceReader& reader, const DatasetFiles& source, bool read_all) {
  std::optional<AppendLog> log = log_;
  if (!log) {
    // No client can have changed the rows, so they stand for what the source has given.
    const auto catalog = engine_.catalog.Pin();
    ARROW_ASSIGN_OR_RAISE(const CatalogEntry* entry, catalog->GetTable(name()));
    const TablePtr held = entry->shared_table();
    ARROW_ASSIGN_OR_RAISE(SourceRows rows,
                          reader.QueryOver({.schema = held->definition()->schema},
                                           fmt::format("FROM {}", kOtherRows), held));
    rows.metadata_columns = spec_.source.metadata_columns;
    ARROW_ASSIGN_OR_RAISE(log, AppendLog::Start(reader, rows, {}));
  }
  ARROW_ASSIGN_OR_RAISE(const AppendLog::NewRows found, log->Advance(reader, source, read_all));
  ARROW_RETURN_NOT_OK(At(source.root, Edit([&](const auto& held) -> arrow::Result<Change> {
                           if (found.rows.batches.empty()) return Change();
                           if (!SameColumns(*found.rows.schema, *held->definition()->schema))
                             return Invalid("the columns have changed; ask for a full refresh");
                           return PlanRows(reader, held, found.rows, RefreshMode::kAppend);
                         })));
  log_ = std::move(log);
  if (found.too_early > 0) {
    warn_(fmt::format(
        "dataset \"{}\": {} of the rows in new files lie before the time from which rows are "
        "appended; unless they have moved from other files, ask for a full refresh to load them, "
        "and raise refresh_append_overlap",
        spec_.name.ToString(), found.too_early));
  }
  return spec_.refresh.retention_sql.empty() ? arrow::Status::OK() : DropExpired().status();
}

arrow::Result<Change> Dataset::PlanRows(const SourceReader& reader, const WritableTablePtr& held,
                                        const SourceRows& rows, RefreshMode mode) const {
  const std::optional<ConflictRule>& rule = spec_.load.on_conflict;
  if (!rule)
    return Change{.append = rows.batches,
                  .borrowed = rows.as_read && held->numbered()->row_limit() == 0};
  if (mode == RefreshMode::kFull) return At("on_conflict", PlanByRule(*held, *rule, rows.batches));

  // Time, and not the names of the files, says which row of a key is the last. Only an overlap or
  // a file that arrives late can bring a row that is older than the one it would replace.
  ARROW_ASSIGN_OR_RAISE(const TimeColumn time, TimeColumn::Find(spec_.refresh, *rows.schema));
  const bool may_be_older = rule->keep_last && held->live_rows() > 0 &&
                            (spec_.refresh.append_overlap || time.name() == kLastModifiedColumn);
  const std::string wanted =
      may_be_older ? "NOT " + HasLaterVersion(rule->keys.front(), time) : "true";
  ARROW_ASSIGN_OR_RAISE(const SourceRows ordered,
                        reader.QueryOver(rows, time.InOrder(kInputTable, wanted), held));
  return At("on_conflict", PlanByRule(*held, *rule, ordered.batches));
}

arrow::Result<Change> Dataset::PlanExpiry(const TablePtr& held) const {
  const RefreshSpec& refresh = spec_.refresh;
  const std::shared_ptr<Execution> execution = Begin();
  execution->sources().SetInput({.table = held, .with_row_numbers = true});
  arrow::RecordBatchVector expired;
  if (!refresh.retention_sql.empty()) {
    ARROW_ASSIGN_OR_RAISE(const std::string sql,
                          At("retention_sql", RetentionQuery(spec_.name, refresh.retention_sql)));
    ARROW_ASSIGN_OR_RAISE(expired, At("retention_sql", engine_.duck.Fetch(execution, sql)));
  }
  if (refresh.retention_period) {
    ARROW_ASSIGN_OR_RAISE(const TimeColumn time,
                          TimeColumn::Find(refresh, *held->definition()->schema));
    const std::string sql = fmt::format("SELECT {} FROM {} WHERE {}", Quote(kRowNumberColumn, '"'),
                                        kInputTable, time.IsOlderThan(*refresh.retention_period));
    ARROW_ASSIGN_OR_RAISE(const auto old, engine_.duck.Fetch(execution, sql));
    expired.insert(expired.end(), old.begin(), old.end());
  }
  return PlanDelete(expired);
}

arrow::Result<int64_t> Dataset::DropExpired() try {
  int64_t dropped = 0;
  if (!exists_ || !spec_.refresh.has_retention()) return dropped;
  ARROW_RETURN_NOT_OK(Edit([&](const auto& held) -> arrow::Result<Change> {
    ARROW_ASSIGN_OR_RAISE(Change change, PlanExpiry(held));
    dropped = std::ssize(change.erase);
    return change;
  }));
  return dropped;
} catch (const std::bad_alloc&) {
  return OutOfMemory();
}

arrow::Status Dataset::Edit(
    const std::function<arrow::Result<Change>(const WritableTablePtr&)>& plan) {
  const TableName table = name();
  return engine_.catalog.Write(
      table, root_->CancelCheck(),
      [&](const std::shared_ptr<const CatalogSnapshot>& catalog)
          -> arrow::Result<std::shared_ptr<const CatalogEntry>> {
        ARROW_ASSIGN_OR_RAISE(const CatalogEntry* entry, catalog->GetWritable(table));
        ARROW_ASSIGN_OR_RAISE(const Change change, plan(entry->writable()->Shared()));
        if (change.erase.empty() && change.append.empty()) return catalog->entries.at(table.Key());
        ARROW_ASSIGN_OR_RAISE(auto next, entry->writable()->Apply(change));
        return entry->WithVersion(std::move(next));
      });
}

}  // namespace hayfork
