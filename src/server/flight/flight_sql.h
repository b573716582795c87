#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <arrow/flight/server.h>
#include <arrow/result.h>

#include "server/flight/handles.h"
#include "server/flight/messages.h"
#include "server/services.h"

namespace hayfork {

/// One call from a client whose key has been checked.
struct FlightCall {
  const arrow::flight::ServerCallContext& context;
  Access access;
};

/// Answers Flight calls that hold Flight SQL commands or bare SQL. Any thread may use it.
///
/// A statement starts at GetFlightInfo, which reports its columns or its error. The ticket holds
/// the statement too, so a query whose rows are no longer kept is run again. A write never is.
class FlightSql {
 public:
  using Reader = std::shared_ptr<arrow::RecordBatchReader>;

  explicit FlightSql(Services& services) : services_(services) {}

  arrow::Result<arrow::flight::FlightInfo> GetInfo(
      const FlightCall& call, const arrow::flight::FlightDescriptor& descriptor);
  arrow::Result<std::shared_ptr<arrow::Schema>> GetSchema(
      const FlightCall& call, const arrow::flight::FlightDescriptor& descriptor);
  arrow::Result<Reader> Get(const FlightCall& call, std::string_view ticket);
  /// Returns the message for the client, if there is one.
  arrow::Result<std::optional<std::string>> Put(const FlightCall& call,
                                                arrow::flight::FlightMessageReader& reader);
  arrow::Result<std::optional<std::string>> Act(const FlightCall& call,
                                                const arrow::flight::Action& action);
  /// Returns one flight for each table and view.
  arrow::Result<std::vector<arrow::flight::FlightInfo>> List() const;

 private:
  /// What a request asks for: the rows of a catalog command, or else a statement to run.
  struct Meaning {
    std::shared_ptr<arrow::RecordBatch> rows;
    BoundStatement statement;
  };

  arrow::Result<Meaning> Interpret(const FlightCall& call,
                                   const arrow::flight::FlightDescriptor& descriptor);
  arrow::Result<Meaning> Interpret(const FlightCall& call, std::string_view bytes);
  arrow::Result<std::unique_ptr<RunningQuery>> Run(const FlightCall& call,
                                                   const BoundStatement& statement);
  arrow::Result<Reader> Redeem(const FlightCall& call, std::string_view handle);
  /// Runs the statement for each row of its parameters, and counts the rows that it changed.
  arrow::Result<int64_t> Update(const FlightCall& call, const BoundStatement& statement);
  arrow::Result<std::string> Prepare(const FlightCall& call, const Message& request);
  arrow::Status CheckSize(std::string_view bytes) const;

  Services& services_;
  Handles handles_;
};

}  // namespace hayfork
