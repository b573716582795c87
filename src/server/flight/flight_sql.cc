#include "server/flight/flight_sql.h"

#include <utility>

#include <arrow/api.h>
#include <arrow/ipc/writer.h>
#include <arrow/util/byte_size.h>

#include "core/base/error.h"
#include "core/base/names.h"
#include "server/flight/bound_rows.h"
#include "server/flight/catalog_commands.h"
#include "sql/engine.h"

namespace hayfork {
namespace {

namespace flight = arrow::flight;

/// The first field of each message about a statement: its SQL, or its handle.
constexpr uint32_t kSubjectField = 1;
constexpr uint32_t kTransactionField = 2;
// ActionCreatePreparedStatementResult.
constexpr uint32_t kDatasetSchemaField = 2;
constexpr uint32_t kParameterSchemaField = 3;
// DoPutUpdateResult.
constexpr uint32_t kRecordCountField = 1;
// The handle in a TicketStatementQuery, which is a message of our own.
constexpr uint32_t kTicketParked = 1;
constexpr uint32_t kTicketSql = 2;
constexpr uint32_t kTicketParameters = 3;
constexpr uint32_t kTicketRowsChanged = 4;

std::string_view SubjectOf(const Message& message) {
  return message.Text(kSubjectField).value_or("");
}

arrow::Result<std::string> SqlOf(const Message& message) {
  if (message.Text(kTransactionField).value_or("").empty()) return std::string(SubjectOf(message));
  return Invalid("there are no transactions; each statement takes effect by itself");
}

arrow::Status Unsupported(std::string_view what) {
  return arrow::Status::NotImplemented(what, " is not supported");
}

QueryRequest RequestOf(const FlightCall& call, std::string sql,
                       std::vector<Value> parameters = {}) {
  return {Protocol::kFlight, call.access, std::move(sql), std::move(parameters),
          [&context = call.context] { return context.is_cancelled(); }};
}

arrow::Result<std::string> SchemaBytes(const arrow::Schema& schema) {
  ARROW_ASSIGN_OR_RAISE(const auto bytes, arrow::ipc::SerializeSchema(schema));
  return bytes->ToString();
}

arrow::Result<flight::FlightInfo> InfoOf(const arrow::Schema& schema,
                                         const flight::FlightDescriptor& descriptor,
                                         std::string ticket) {
  // Without a location, the rows are to be had from this server.
  const flight::FlightEndpoint endpoint(flight::Ticket(std::move(ticket)), {}, std::nullopt, "");
  return flight::FlightInfo::Make(schema, descriptor, {endpoint}, -1, -1, /*ordered=*/true);
}

/// A query's rows, in batches that clients take: many refuse a message past 4 MiB.
class QueryReader final : public arrow::RecordBatchReader {
 public:
  explicit QueryReader(std::unique_ptr<RunningQuery> query) : query_(std::move(query)) {}

  std::shared_ptr<arrow::Schema> schema() const override { return query_->schema(); }

  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    constexpr int64_t kMessageBytes = 1 << 20;
    if (!rest_ || rest_->num_rows() == 0) {
      ARROW_ASSIGN_OR_RAISE(rest_, query_->Next());
      *batch = rest_;
      if (!rest_) return arrow::Status::OK();
      const int64_t parts = arrow::util::TotalBufferSize(*rest_) / kMessageBytes + 1;
      step_ = (rest_->num_rows() + parts - 1) / parts;
    }
    if (rest_->num_rows() <= step_) {
      *batch = std::exchange(rest_, nullptr);
    } else {
      *batch = rest_->Slice(0, step_);
      rest_ = rest_->Slice(step_);
    }
    return arrow::Status::OK();
  }

 private:
  std::unique_ptr<RunningQuery> query_;
  std::shared_ptr<arrow::RecordBatch> rest_;
  int64_t step_ = 0;
};

}  // namespace

arrow::Status FlightSql::CheckSize(std::string_view bytes) const {
  const int64_t limit = services_.options.max_request_bytes;
  if (std::ssize(bytes) <= limit) return arrow::Status::OK();
  return Refusal(
      Outcome::kTooLarge,
      fmt::format("the request is larger than the --max-request-size of {} bytes", limit));
}

arrow::Result<FlightSql::Meaning> FlightSql::Interpret(const FlightCall& call,
                                                       const flight::FlightDescriptor& descriptor) {
  if (descriptor.type != flight::FlightDescriptor::PATH) return Interpret(call, descriptor.cmd);
  std::string sql = "SELECT * FROM ";
  for (const std::string& part : descriptor.path) sql += Quote(part, '"') + ".";
  sql.pop_back();
  return Interpret(call, sql);
}

arrow::Result<FlightSql::Meaning> FlightSql::Interpret(const FlightCall& call,
                                                       std::string_view bytes) {
  ARROW_RETURN_NOT_OK(CheckSize(bytes));
  ARROW_ASSIGN_OR_RAISE(const std::optional<Command> command, ReadCommand(bytes));
  Meaning meaning;
  if (!command) {
    meaning.statement.sql = bytes;
  } else if (command->name == "CommandStatementQuery") {
    ARROW_ASSIGN_OR_RAISE(meaning.statement.sql, SqlOf(command->message));
  } else if (command->name == "CommandPreparedStatementQuery") {
    ARROW_ASSIGN_OR_RAISE(const auto prepared, handles_.Find(SubjectOf(command->message)));
    meaning.statement = *prepared;
  } else {
    ARROW_ASSIGN_OR_RAISE(
        meaning.rows, AnswerCatalogCommand(*command, *services_.engine.catalog.Pin(), call.access));
    if (!meaning.rows) return Unsupported(command->name);
  }
  return meaning;
}

arrow::Result<std::unique_ptr<RunningQuery>> FlightSql::Run(const FlightCall& call,
                                                            const BoundStatement& statement) {
  if (statement.parameters && statement.parameters->num_rows() != 1) {
    return Invalid("a query takes one row of parameters, but {} are bound",
                   statement.parameters->num_rows());
  }
  ARROW_ASSIGN_OR_RAISE(auto values, BoundValues(statement.parameters.get(), 0));
  return services_.queries.Start(RequestOf(call, statement.sql, std::move(values)));
}

arrow::Result<flight::FlightInfo> FlightSql::GetInfo(const FlightCall& call,
                                                     const flight::FlightDescriptor& descriptor) {
  ARROW_ASSIGN_OR_RAISE(const Meaning meaning, Interpret(call, descriptor));
  if (meaning.rows) return InfoOf(*meaning.rows->schema(), descriptor, descriptor.cmd);
  ARROW_ASSIGN_OR_RAISE(auto query, Run(call, meaning.statement));
  const std::shared_ptr<arrow::Schema> schema = query->schema();
  std::string handle;
  if (const std::optional<int64_t> rows = query->rows_changed()) {
    handle = WriteMessage({{kTicketRowsChanged, static_cast<uint64_t>(*rows)}});
  } else {
    ARROW_ASSIGN_OR_RAISE(std::string parked, Handles::NewHandle());
    ARROW_ASSIGN_OR_RAISE(const std::string parameters,
                          SerializeBoundRows(meaning.statement.parameters.get()));
    handle = WriteMessage({{kTicketParked, parked},
                           {kTicketSql, meaning.statement.sql},
                           {kTicketParameters, parameters}});
    handles_.Park(std::move(parked), std::move(query));
  }
  return InfoOf(*schema, descriptor,
                WriteCommand("TicketStatementQuery", {{kSubjectField, handle}}));
}

arrow::Result<std::shared_ptr<arrow::Schema>> FlightSql::GetSchema(
    const FlightCall& call, const flight::FlightDescriptor& descriptor) {
  ARROW_ASSIGN_OR_RAISE(const Meaning meaning, Interpret(call, descriptor));
  if (meaning.rows) return meaning.rows->schema();
  ARROW_ASSIGN_OR_RAISE(const QueryShape shape,
                        services_.queries.Describe(RequestOf(call, meaning.statement.sql)));
  if (shape.columns) return shape.columns;
  if (!shape.only_reads) return arrow::schema(arrow::FieldVector());
  ARROW_ASSIGN_OR_RAISE(const auto query, Run(call, meaning.statement));
  query->Park();
  return query->schema();
}

arrow::Result<FlightSql::Reader> FlightSql::Get(const FlightCall& call, std::string_view ticket) {
  ARROW_ASSIGN_OR_RAISE(const std::optional<Command> command, ReadCommand(ticket));
  if (command && command->name == "TicketStatementQuery")
    return Redeem(call, SubjectOf(command->message));
  ARROW_ASSIGN_OR_RAISE(const Meaning meaning, Interpret(call, ticket));
  if (meaning.rows) return arrow::RecordBatchReader::Make({meaning.rows});
  ARROW_ASSIGN_OR_RAISE(auto query, Run(call, meaning.statement));
  return std::make_shared<QueryReader>(std::move(query));
}

arrow::Result<FlightSql::Reader> FlightSql::Redeem(const FlightCall& call,
                                                   std::string_view handle) {
  ARROW_ASSIGN_OR_RAISE(const Message ticket, Message::Read(handle));
  if (const std::optional<uint64_t> rows = ticket.Number(kTicketRowsChanged)) {
    ARROW_ASSIGN_OR_RAISE(const auto row, CountRow(static_cast<int64_t>(*rows)));
    return arrow::RecordBatchReader::Make({row});
  }
  std::unique_ptr<RunningQuery> query = handles_.Unpark(ticket.Text(kTicketParked).value_or(""));
  if (query) {
    ARROW_ASSIGN_OR_RAISE(const bool waiting, query->Resume(RequestOf(call, "").is_abandoned));
    if (waiting) return std::make_shared<QueryReader>(std::move(query));
  }
  BoundStatement statement{std::string(ticket.Text(kTicketSql).value_or(""))};
  ARROW_RETURN_NOT_OK(CheckSize(statement.sql));
  ARROW_ASSIGN_OR_RAISE(statement.parameters,
                        ParseBoundRows(ticket.Text(kTicketParameters).value_or("")));
  ARROW_ASSIGN_OR_RAISE(query, Run({call.context, Access::kRead}, statement));
  return std::make_shared<QueryReader>(std::move(query));
}

arrow::Result<std::optional<std::string>> FlightSql::Put(const FlightCall& call,
                                                         flight::FlightMessageReader& reader) {
  const std::string& bytes = reader.descriptor().cmd;
  ARROW_RETURN_NOT_OK(CheckSize(bytes));
  ARROW_ASSIGN_OR_RAISE(const std::optional<Command> command, ReadCommand(bytes));
  if (!command) return Unsupported("DoPut without a Flight SQL command");
  const bool binds = command->name == "CommandPreparedStatementQuery";
  BoundStatement statement;
  if (command->name == "CommandStatementUpdate") {
    ARROW_ASSIGN_OR_RAISE(statement.sql, SqlOf(command->message));
  } else if (binds || command->name == "CommandPreparedStatementUpdate") {
    ARROW_ASSIGN_OR_RAISE(const auto prepared, handles_.Find(SubjectOf(command->message)));
    statement.sql = prepared->sql;
    ARROW_ASSIGN_OR_RAISE(statement.parameters,
                          ReadBoundRows(reader, services_.options.max_request_bytes));
  } else {
    return Unsupported(command->name);
  }
  if (binds) {
    handles_.Keep(std::string(SubjectOf(command->message)), std::move(statement));
    return std::nullopt;
  }
  ARROW_ASSIGN_OR_RAISE(const int64_t rows, Update(call, statement));
  return WriteMessage({{kRecordCountField, static_cast<uint64_t>(rows)}});
}

arrow::Result<int64_t> FlightSql::Update(const FlightCall& call, const BoundStatement& statement) {
  const int64_t runs = statement.parameters ? statement.parameters->num_rows() : 1;
  int64_t changed = 0;
  for (int64_t run = 0; run < runs; ++run) {
    ARROW_ASSIGN_OR_RAISE(auto values, BoundValues(statement.parameters.get(), run));
    const auto query =
        call.context.is_cancelled()
            ? Cancelled()
            : services_.queries.Start(RequestOf(call, statement.sql, std::move(values)));
    if (!query.ok() && runs == 1) return query.status();
    if (!query.ok()) {
      return At(fmt::format("row {} of the parameters (those before it took effect)", run + 1),
                query.status());
    }
    changed += (*query)->rows_changed().value_or(0);
  }
  return changed;
}

arrow::Result<std::optional<std::string>> FlightSql::Act(const FlightCall& call,
                                                         const flight::Action& action) {
  const bool creates = action.type == "CreatePreparedStatement";
  if (!creates && action.type != "ClosePreparedStatement") return Unsupported("that action");
  const std::string_view body = action.body ? std::string_view(*action.body) : "";
  ARROW_RETURN_NOT_OK(CheckSize(body));
  ARROW_ASSIGN_OR_RAISE(const std::optional<Command> command, ReadCommand(body));
  if (!command || command->name != fmt::format("Action{}Request", action.type)) {
    return Invalid("the body of {0} must be an Action{0}Request", action.type);
  }
  if (creates) return Prepare(call, command->message);
  handles_.Forget(SubjectOf(command->message));
  return std::nullopt;
}

arrow::Result<std::string> FlightSql::Prepare(const FlightCall& call, const Message& request) {
  ARROW_ASSIGN_OR_RAISE(std::string sql, SqlOf(request));
  ARROW_ASSIGN_OR_RAISE(const QueryShape shape, services_.queries.Describe(RequestOf(call, sql)));
  // A parameter takes its type from its value, which the null type says.
  arrow::FieldVector parameters;
  for (const std::string& name : shape.parameters)
    parameters.push_back(arrow::field("$" + name, arrow::null()));
  ARROW_ASSIGN_OR_RAISE(const std::string parameter_schema,
                        SchemaBytes(arrow::Schema(std::move(parameters))));
  std::string dataset_schema;
  if (shape.columns) {
    ARROW_ASSIGN_OR_RAISE(dataset_schema, SchemaBytes(*shape.columns));
  }
  ARROW_ASSIGN_OR_RAISE(const std::string handle, Handles::NewHandle());
  handles_.Keep(handle, {std::move(sql)});
  return WriteCommand("ActionCreatePreparedStatementResult",
                      {{kSubjectField, handle},
                       {kDatasetSchemaField, dataset_schema},
                       {kParameterSchemaField, parameter_schema}});
}

arrow::Result<std::vector<flight::FlightInfo>> FlightSql::List() const {
  std::vector<flight::FlightInfo> flights;
  const auto catalog = services_.engine.catalog.Pin();
  for (const auto& [key, entry] : catalog->entries) {
    const TableName& name = entry->name;
    ARROW_ASSIGN_OR_RAISE(const auto columns, ServedColumns(*entry));
    ARROW_ASSIGN_OR_RAISE(auto info,
                          InfoOf(*columns, flight::FlightDescriptor::Path({name.schema, name.name}),
                                 "SELECT * FROM " + name.ToSql()));
    flights.push_back(std::move(info));
  }
  return flights;
}

}  // namespace hayfork
