#include "server/flight/flight_service.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <deque>
#include <mutex>
#include <tuple>
#include <utility>

#include <arrow/buffer.h>
#include <arrow/flight/middleware.h>
#include <arrow/flight/server.h>
#include <arrow/flight/server_middleware.h>

#include "core/base/error.h"
#include "server/flight/flight_sql.h"

namespace hayfork {
namespace {

namespace flight = arrow::flight;

using Context = flight::ServerCallContext;

constexpr const char* kCallerKey = "caller";

/// The gRPC status that clients expect for the error.
arrow::Status ForClient(const arrow::Status& status) {
  using Code = flight::FlightStatusCode;
  const auto as = [&](Code code) { return flight::MakeFlightError(code, status.message()); };
  // clang-format off
  switch (OutcomeOf(status)) {
    case Outcome::kOk: return status;
    case Outcome::kUnauthenticated: return as(Code::Unauthenticated);
    case Outcome::kForbidden: return as(Code::Unauthorized);
    case Outcome::kUnavailable: case Outcome::kOutOfMemory: return as(Code::Unavailable);
    case Outcome::kTimeout: return as(Code::TimedOut);
    case Outcome::kCancelled: return as(Code::Cancelled);
    default: break;
  }
  // clang-format on
  const bool known = status.IsNotImplemented() || status.IsKeyError();
  return {known ? status.code() : arrow::StatusCode::Invalid, status.message()};
}

std::string_view HeaderOf(const Context& context, std::string_view name) {
  const auto found = context.incoming_headers().find(name);
  return found == context.incoming_headers().end() ? "" : found->second;
}

/// Holds the access of one call, and counts the call for as long as it lasts.
class Caller final : public flight::ServerMiddleware {
 public:
  Caller(Access granted, std::string token, std::atomic<int64_t>& calls)
      : access(granted), token_(std::move(token)), calls_(calls) {
    ++calls_;
  }
  ~Caller() override { --calls_; }

  std::string name() const override { return kCallerKey; }
  void SendingHeaders(flight::AddCallHeaders* headers) override {
    if (!token_.empty()) headers->AddHeader("authorization", "Bearer " + token_);
  }
  void CallCompleted(const arrow::Status& /*status*/) override {}

  const Access access;

 private:
  const std::string token_;
  std::atomic<int64_t>& calls_;
};

/// The tickets that GetFlightInfo has just given, and DoGet has not yet been shown. Many clients
/// never come back, so one is awaited only briefly.
class AwaitedTickets {
 public:
  void Add(const std::string& ticket) {
    const std::scoped_lock lock(mutex_);
    const Clock::time_point now = Clock::now();
    while (!tickets_.empty() && tickets_.front().until < now) tickets_.pop_front();
    tickets_.push_back({std::hash<std::string>()(ticket), now + kPatience});
  }

  void Remove(const std::string& ticket) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(tickets_.rbegin(), tickets_.rend(),
                                         std::hash<std::string>()(ticket), &Awaited::hash);
    if (found != tickets_.rend()) tickets_.erase(std::prev(found.base()));
  }

  bool empty() const {
    const std::scoped_lock lock(mutex_);
    return tickets_.empty() || tickets_.back().until < Clock::now();
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::seconds kPatience{3};

  struct Awaited {
    size_t hash;
    Clock::time_point until;
  };

  mutable std::mutex mutex_;
  /// The oldest first.
  std::deque<Awaited> tickets_;
};

class KeyCheck final : public flight::ServerMiddlewareFactory {
 public:
  KeyCheck(Services& services, std::atomic<int64_t>& calls) : services_(services), calls_(calls) {}

  arrow::Status StartCall(const flight::CallInfo& info, const Context& context,
                          std::shared_ptr<flight::ServerMiddleware>* middleware) override {
    const arrow::Result<Access> access = Admit(info, context);
    if (!access.ok()) {
      services_.queries.NoteFailure(Protocol::kFlight, "", access.status());
      return ForClient(access.status());
    }
    // The token is the key itself, so it outlasts a restart and needs no state.
    std::string token;
    if (info.method == flight::FlightMethod::Handshake) {
      token = services_.keys.empty() ? "none" : Keys::KeyIn(HeaderOf(context, "authorization"));
      if (!services_.keys.Check(token, "").ok()) token.clear();
    }
    *middleware = std::make_shared<Caller>(*access, std::move(token), calls_);
    return arrow::Status::OK();
  }

 private:
  arrow::Result<Access> Admit(const flight::CallInfo& info, const Context& context) const {
    if (services_.draining && info.method != flight::FlightMethod::DoGet) {
      return Refusal(Outcome::kUnavailable, "the server is stopping");
    }
    if (services_.keys.empty() && !HeaderOf(context, "origin").empty()) {
      return Refusal(Outcome::kForbidden, "a server without keys takes no requests from web pages");
    }
    return services_.keys.Check(HeaderOf(context, "x-api-key"), HeaderOf(context, "authorization"));
  }

  Services& services_;
  std::atomic<int64_t>& calls_;
};

/// Gives an error in the midst of the rows its gRPC status, too.
class RowStream final : public flight::RecordBatchStream {
 public:
  using RecordBatchStream::RecordBatchStream;

  arrow::Result<flight::FlightPayload> Next() override {
    arrow::Result<flight::FlightPayload> payload = RecordBatchStream::Next();
    ARROW_RETURN_NOT_OK(ForClient(payload.status()));
    return payload;
  }
};

class ArrowFlightService final : public FlightService, private flight::FlightServerBase {
 public:
  explicit ArrowFlightService(Services& services) : services_(services), sql_(services) {}
  ~ArrowFlightService() override { ArrowFlightService::Stop(); }

  arrow::Status Listen(const std::string& socket_path) {
    ARROW_ASSIGN_OR_RAISE(const auto location, flight::Location::ForGrpcUnix(socket_path));
    flight::FlightServerOptions options(location);
    // Without a handler there is no handshake. KeyCheck does its work.
    options.auth_handler = std::make_shared<flight::NoOpAuthHandler>();
    options.middleware.emplace_back(kCallerKey, std::make_shared<KeyCheck>(services_, calls_));
    ARROW_RETURN_NOT_OK(
        At(fmt::format("cannot make the socket \"{}\"; see TMPDIR", socket_path), Init(options)));
    listening_ = true;
    return arrow::Status::OK();
  }

  // Work passes from a call to a ticket and on to a call, with no gap between.
  bool is_idle() const override {
    if (calls_ > 0 || !awaited_.empty()) return false;
    return calls_ == 0;
  }

  void Stop() override {
    const auto deadline = std::chrono::system_clock::now() + std::chrono::milliseconds(100);
    // The server is ending either way.
    if (std::exchange(listening_, false)) std::ignore = Shutdown(&deadline);
  }

 private:
  static FlightCall CallOf(const Context& context) {
    return {context, static_cast<const Caller*>(context.GetMiddleware(kCallerKey))->access};
  }

  arrow::Status GetFlightInfo(const Context& context, const flight::FlightDescriptor& request,
                              std::unique_ptr<flight::FlightInfo>* info) override {
    auto made = sql_.GetInfo(CallOf(context), request);
    ARROW_RETURN_NOT_OK(ForClient(made.status()));
    for (const auto& endpoint : made->endpoints()) awaited_.Add(endpoint.ticket.ticket);
    *info = std::make_unique<flight::FlightInfo>(*std::move(made));
    return arrow::Status::OK();
  }

  arrow::Status GetSchema(const Context& context, const flight::FlightDescriptor& request,
                          std::unique_ptr<flight::SchemaResult>* result) override {
    const auto schema = sql_.GetSchema(CallOf(context), request);
    return ForClient(schema.ok() ? flight::SchemaResult::Make(**schema).Value(result)
                                 : schema.status());
  }

  arrow::Status DoGet(const Context& context, const flight::Ticket& request,
                      std::unique_ptr<flight::FlightDataStream>* stream) override {
    awaited_.Remove(request.ticket);
    const auto reader = sql_.Get(CallOf(context), request.ticket);
    if (reader.ok()) *stream = std::make_unique<RowStream>(*reader);
    return ForClient(reader.status());
  }

  arrow::Status DoPut(const Context& context, std::unique_ptr<flight::FlightMessageReader> reader,
                      std::unique_ptr<flight::FlightMetadataWriter> writer) override {
    const auto answer = sql_.Put(CallOf(context), *reader);
    if (answer.ok() && *answer) return writer->WriteMetadata(arrow::Buffer(**answer));
    return ForClient(answer.status());
  }

  arrow::Status DoAction(const Context& context, const flight::Action& action,
                         std::unique_ptr<flight::ResultStream>* stream) override {
    const auto answer = sql_.Act(CallOf(context), action);
    std::vector<flight::Result> results;
    if (answer.ok() && *answer) results.emplace_back(arrow::Buffer::FromString(**answer));
    *stream = std::make_unique<flight::SimpleResultStream>(std::move(results));
    return ForClient(answer.status());
  }

  arrow::Status ListActions(const Context& /*context*/,
                            std::vector<flight::ActionType>* actions) override {
    *actions = {{"CreatePreparedStatement", "Takes an ActionCreatePreparedStatementRequest."},
                {"ClosePreparedStatement", "Takes an ActionClosePreparedStatementRequest."}};
    return arrow::Status::OK();
  }

  arrow::Status ListFlights(const Context& /*context*/, const flight::Criteria* /*criteria*/,
                            std::unique_ptr<flight::FlightListing>* listing) override {
    auto flights = sql_.List();
    ARROW_RETURN_NOT_OK(ForClient(flights.status()));
    *listing = std::make_unique<flight::SimpleFlightListing>(*std::move(flights));
    return arrow::Status::OK();
  }

  Services& services_;
  FlightSql sql_;
  AwaitedTickets awaited_;
  std::atomic<int64_t> calls_ = 0;
  bool listening_ = false;
};

}  // namespace

arrow::Result<std::unique_ptr<FlightService>> FlightService::Start(Services& services,
                                                                   const std::string& socket_path) {
  auto service = std::make_unique<ArrowFlightService>(services);
  ARROW_RETURN_NOT_OK(service->Listen(socket_path));
  return service;
}

}  // namespace hayfork
