#include "duckdb/scan_function.h"

#include <arrow/api.h>

#include "core/base/names.h"
#include "duckdb/chunk_reader.h"
#include "duckdb/filters.h"
#include "duckdb/maps_as_lists.h"
#include "sql/rewrite/file_references.h"
#include "sql/rewrite/names.h"
#include "sql/rewrite/qualified_names.h"

namespace hayfork {
namespace {

using duck::TableFunction;

constexpr const char* kFunctionName = "hayfork_scan";
/// Views cannot form a cycle, but a few can name each other exponentially often.
constexpr int kMaxViewExpansions = 10000;

struct BindData {
  std::shared_ptr<Execution> execution;
  std::shared_ptr<BoundScan> bound;
};

struct GlobalState {
  std::shared_ptr<TableScan> scan;
  /// For each column that DuckDB asks for, its place in the batches that it is handed.
  std::vector<int> places;
  bool with_row_numbers = false;
};

struct LocalState {
  ChunkReader reader;
  /// Outlives the position, in whatever order DuckDB drops its states.
  std::shared_ptr<TableScan> scan;
  TableScan::Position position;

  LocalState() = default;
  LocalState(const LocalState&) = delete;
  LocalState& operator=(const LocalState&) = delete;
  ~LocalState() {
    if (scan) scan->Leave(position);
  }
};

void Bind(TableFunction::BindInput& input) {
  DuckInstance::Ticket ticket =
      input.GetUserData<DuckInstance*>()->Redeem(input.GetConstantArgument(0).Get<int64_t>());
  const Table& table = *ticket.source.table;
  const arrow::Schema& schema = *table.definition()->schema;
  const duck::Schema columns = MakeImporter(input.GetContext(), schema).GetSchema();
  for (int i = 0; i < schema.num_fields(); ++i) {
    input.AddResultColumn(schema.field(i)->name(), columns.GetFieldType(i));
  }
  if (ticket.source.with_row_numbers) {
    input.AddResultColumn(std::string(kRowNumberColumn),
                          input.GetContext().GetFactory().CreateType(duck::LogicalTypeId::BIGINT));
  }
  input.SetCardinality(table.live_rows(), true);
  auto bound = std::make_shared<BoundScan>(BoundScan{std::move(ticket.source)});
  ticket.execution->Bound(bound);
  input.SetBindData<BindData>(BindData{std::move(ticket.execution), std::move(bound)});
}

void PushFilters(TableFunction::FilterPushdownInput& input) {
  const auto& [execution, bound] = input.GetBindData<BindData>();
  // None is accepted, so each call brings all of those that still apply.
  bound->filter = TranslateFilters(input, *bound->source.table->definition()->schema, *execution);
}

void InitGlobal(TableFunction::InitGlobalInput& input) {
  const auto& data = input.GetBindData<BindData>();
  GlobalState state;
  std::vector<int> table_columns;
  const int width = data.bound->source.table->definition()->schema->num_fields();
  for (duck::idx_t i = 0; i < input.GetColumnCount(); ++i) {
    const duck::idx_t column = input.GetColumnIndex(i);
    const bool stored = std::cmp_less(column, width);
    state.places.push_back(stored ? static_cast<int>(table_columns.size()) : -1);
    if (stored) table_columns.push_back(static_cast<int>(column));
    state.with_row_numbers |= !stored;
  }
  std::ranges::replace(state.places, -1, static_cast<int>(table_columns.size()));
  state.scan = OrThrow(data.execution->StartScan(*data.bound, std::move(table_columns)));
  input.SetMaxThreads(state.scan->max_threads());
  input.SetGlobalState<GlobalState>(std::move(state));
}

void InitLocal(TableFunction::InitLocalInput& input) { input.SetLocalState<LocalState>(); }

arrow::Status AppendRowNumbers(ScannedRows* scanned) {
  arrow::Int64Builder builder;
  int64_t count = 0;
  for (const auto& batch : scanned->batches) count += batch->num_rows();
  ARROW_RETURN_NOT_OK(builder.Reserve(count));
  // A row table numbers its rows only for a write. Otherwise DuckDB only counts this column.
  if (scanned->rows.empty()) ARROW_RETURN_NOT_OK(builder.AppendEmptyValues(count));
  for (RowRange range : scanned->rows.ranges()) {
    for (RowId row = range.begin; row < range.end; ++row) builder.UnsafeAppend(row);
  }
  ARROW_ASSIGN_OR_RAISE(const auto numbers, builder.Finish());
  int64_t offset = 0;
  for (auto& batch : scanned->batches) {
    ARROW_ASSIGN_OR_RAISE(batch,
                          batch->AddColumn(batch->num_columns(), std::string(kRowNumberColumn),
                                           numbers->Slice(offset, batch->num_rows())));
    offset += batch->num_rows();
  }
  return arrow::Status::OK();
}

void Execute(TableFunction::ExecInput& input) {
  auto& global = input.GetGlobalState<GlobalState>();
  auto& local = input.GetLocalState<LocalState>();
  const duck::DataChunk* chunk = local.reader.Next(input.GetContext());
  while (chunk == nullptr) {
    local.scan = global.scan;
    std::optional<ScannedRows> scanned = OrThrow(global.scan->Next(&local.position));
    if (!scanned) return;
    if (global.with_row_numbers) OrThrow(AppendRowNumbers(&*scanned));
    local.reader.Reset(std::move(scanned->batches));
    chunk = local.reader.Next(input.GetContext());
  }
  const duck::DataChunk output = input.GetOutputChunk();
  for (size_t i = 0; i < global.places.size(); ++i) {
    ReferenceWithMaps(chunk->GetVector(global.places[i]), output.GetVector(i));
  }
}

/// Lets DuckDB scan in parallel and still keep the rows' order.
void ReportPart(TableFunction::PartitionDataInput& input) {
  input.SetBatchIndex(input.GetLocalState<LocalState>().position.part);
}

struct Replacer {
  DuckConnection* connection;
  DuckInstance* instance;
};

/// Only a name with a dot or a slash can be a file's, as `a.csv` is without quotes too.
bool MayBeFile(const duck::QualifiedName& name) {
  return name.GetName().find_first_of("./") != std::string_view::npos ||
         (name.GetPartCount() > 1 && IsDuckFormat(fmt::format(".{}", name.GetName())));
}

/// Inside a query, a view would take a column that its tables have lost from the query around it.
/// So once they have changed, it must first bind alone.
void CheckView(const DuckConnection& connection, DuckInstance& instance, const CatalogEntry& view) {
  if (connection.tries_view || !InputsChanged(connection.execution->catalog(), view)) return;
  const DuckInstance::Lease alone = instance.Connect(connection.execution->Fork());
  alone->tries_view = true;
  const std::string sql = OrThrow(RewriteNames(*alone->execution, view.view()->query));
  const arrow::Status bound = Guarded([&] {
    alone->connection.Bind(alone->connection.ParseSQL(sql).Next());
    return arrow::Status::OK();
  });
  OrThrow(At(fmt::format("view \"{}\" no longer fits its tables", view.name.ToString()),
             WithoutExcerpt(bound)));
}

void Replace(duck::ReplacementScan::Input& input) {
  const auto [connection, instance] = input.GetUserData<Replacer>();
  const duck::QualifiedName written = input.GetName();
  const duck::idx_t parts = written.GetPartCount();
  const auto is_catalog = [&](std::string_view name) { return SameName(written.GetPart(0), name); };
  if (parts > 3 || (parts == 3 && !is_catalog("hayfork") && !is_catalog("spice"))) {
    if (connection->execution->settings().guest) OrThrow(Invalid("the only catalog is hayfork"));
    return;
  }
  TableName name{.name = std::string(written.GetName())};
  if (parts > 1) name.schema = written.GetPart(parts - 2);

  if (const CatalogEntry* entry = connection->execution->catalog().FindToRead(name)) {
    name = entry->name;
  }
  std::optional<Source> source = OrThrow(connection->execution->Resolve(name));
  if (!source && parts == 2 && (SameName(name.name, "parquet") || IsDuckFormat("." + name.name))) {
    // A file's name without quotes.
    source = OrThrow(connection->execution->Resolve({.name = name.schema + "." + name.name}));
  }
  if (!source) {
    if (!MayBeFile(written) || connection->execution->settings().guest) {
      OrThrow(connection->execution->catalog().Get(name));
    }
  } else if (source->table) {
    if (source->table == connection->limited.table)
      source->first_rows = connection->limited.first_rows;
    input.SetFunctionName(kFunctionName);
    input.AddArgument(duck::Value::Create(input.GetContext().GetFactory(),
                                          instance->Issue(*connection, std::move(*source))));
  } else if (connection->execution->catalog().Find(name) == nullptr) {  // a text file
    input.SetSubquery(source->view_query);
    input.SetAlias(FileTableName(source->name));
  } else if (++connection->views_expanded <= kMaxViewExpansions) {
    CheckView(*connection, *instance, *OrThrow(connection->execution->catalog().Get(name)));
    input.SetSubquery(OrThrow(RewriteNames(*connection->execution, source->view_query)));
  } else {
    OrThrow(Invalid("the query uses views more than {} times", kMaxViewExpansions));
  }
}

}  // namespace

void RegisterScanFunction(duck::Connection& connection, DuckInstance& instance) {
  duck::Factory& factory = connection.GetFactory();
  TableFunction function = TableFunction::Create(factory);
  function.GetSignature().AddParameter("ticket", factory.CreateType(duck::LogicalTypeId::BIGINT));
  function.SetName(kFunctionName)
      .SetUserData<DuckInstance*>(&instance)
      .SetProjectionPushdown(true)
      .SetBindCallback(Bind)
      .SetFilterPushdownCallback(PushFilters)
      .SetInitGlobalCallback(InitGlobal)
      .SetInitLocalCallback(InitLocal)
      .SetExecCallback(Execute)
      .SetPartitionDataCallback(ReportPart);
  connection.Register(function);
}

void RegisterReplacementScan(DuckConnection& connection, DuckInstance& instance) {
  auto scan = duck::ReplacementScan::Create(connection.connection.GetFactory());
  scan.SetUserData<Replacer>(Replacer{&connection, &instance}).SetCallback(Replace);
  connection.connection.Register(scan);
}

}  // namespace hayfork
