#include "duckdb/scan_function.h"

#include <arrow/api.h>

#include "duckdb/chunk_reader.h"

namespace hayfork {
namespace {

using duck::TableFunction;

struct BindData {
  std::shared_ptr<QueryHost> host;
  std::shared_ptr<BoundScan> bound;
  /// What BoundScan::plan refers to.
  std::shared_ptr<const void> plan;
  /// The position of `bound` in DuckConnection::scans.
  uint64_t place = 0;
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
  DuckInstance::ScanHandle handle =
      input.GetUserData<DuckInstance*>()->FindHandle(input.GetConstantArgument(0).Get<int64_t>());
  const Source& source = handle.source;
  const arrow::Schema& schema = *source.definition().schema;
  const duck::Schema columns = MakeImporter(input.GetContext(), schema).GetSchema();
  for (int i = 0; i < schema.num_fields(); ++i) {
    input.AddResultColumn(schema.field(i)->name(), columns.GetFieldType(i));
  }
  if (source.with_row_numbers) {
    input.AddResultColumn(std::string(kRowNumberColumn),
                          input.GetContext().GetFactory().CreateType(duck::LogicalTypeId::BIGINT));
  }
  DuckConnection& connection = *handle.connection;
  auto plan = std::make_shared<const char>();
  auto bound = std::make_shared<BoundScan>(BoundScan{std::move(handle.source), plan});
  connection.host->AddScan(bound);
  connection.scans.push_back(bound);
  input.SetBindData<BindData>(
      BindData{connection.host, std::move(bound), std::move(plan), connection.scans.size() - 1});
}

void NameScan(TableFunction::GetBindInfoInput& input) {
  input.SetOption(kScanPlaceOption, duck::Value::Create(input.GetContext().GetFactory(),
                                                        input.GetBindData<BindData>().place));
}

void InitGlobal(TableFunction::InitGlobalInput& input) {
  const auto& data = input.GetBindData<BindData>();
  GlobalState state;
  std::vector<int> table_columns;
  const int width = data.bound->source.definition().schema->num_fields();
  for (duck::idx_t i = 0; i < input.GetColumnCount(); ++i) {
    const duck::idx_t column = input.GetColumnIndex(i);
    const bool stored = std::cmp_less(column, width);
    state.places.push_back(stored ? static_cast<int>(table_columns.size()) : -1);
    if (stored) table_columns.push_back(static_cast<int>(column));
    state.with_row_numbers |= !stored;
  }
  std::ranges::replace(state.places, -1, static_cast<int>(table_columns.size()));
  state.scan = OrThrow(data.host->StartScan(*data.bound, std::move(table_columns)));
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
  while (!local.reader.Next(input.GetContext(), global.places, input.GetOutputChunk())) {
    local.scan = global.scan;
    std::optional<ScannedRows> scanned = OrThrow(global.scan->Next(&local.position));
    if (!scanned) return;
    if (global.with_row_numbers) OrThrow(AppendRowNumbers(&*scanned));
    local.reader.Reset(std::move(scanned->batches));
  }
}

/// Lets DuckDB scan in parallel and still keep the rows' order.
void ReportPart(TableFunction::PartitionDataInput& input) {
  input.SetBatchIndex(input.GetLocalState<LocalState>().position.part);
}

}  // namespace

void RegisterScanFunction(duck::Connection& connection, DuckInstance& instance) {
  duck::Factory& factory = connection.GetFactory();
  TableFunction function = TableFunction::Create(factory);
  function.GetSignature().AddParameter("handle", factory.CreateType(duck::LogicalTypeId::BIGINT));
  function.SetName(kScanFunction)
      .SetUserData<DuckInstance*>(&instance)
      .SetProjectionPushdown(true)
      .SetBindCallback(Bind)
      .SetGetBindInfoCallback(NameScan)
      .SetInitGlobalCallback(InitGlobal)
      .SetInitLocalCallback(InitLocal)
      .SetExecCallback(Execute)
      .SetPartitionDataCallback(ReportPart);
  connection.Register(function);
}

}  // namespace hayfork
