#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "format/value_formatter.h"
#include "server/http/result_encoder.h"
#include "server/net/http_message.h"
#include "server/services.h"

namespace hayfork {

/// Answers POST /v1/sql on one I/O thread. It runs a small lookup in memory by itself, since
/// handing that to a worker would cost several times as much as the lookup.
class SqlRoute {
 public:
  explicit SqlRoute(Services& services)
      : services_(services), session_(services.queries.NewSession()) {}

  /// Has the same contract as HttpHandler::Handle.
  HttpJob Handle(const HttpRequest& request, Access access, HttpResponse& response);

 private:
  /// Returns false if the statement must go to a worker.
  bool TryLookup(std::string_view sql, ResultFormat format, std::string& body);
  arrow::Status Encode(Cursor& cursor, ResultFormat format, std::string& body);

  Services& services_;
  const std::unique_ptr<GuestSession> session_;
  /// Formatters by the address of their schema, which each of them keeps alive.
  std::unordered_map<const arrow::Schema*, JsonRows> json_rows_;
  // These are members so that requests reuse their memory.
  std::string sql_;
  std::vector<Value> parameters_;
};

}  // namespace hayfork
