#pragma once

#include <arrow/status.h>

#include "server/net/http_message.h"
#include "server/outcome.h"

namespace hayfork {

/// Makes a response with the error's message as plain text, and the HTTP status of its Outcome.
inline HttpResponse ErrorResponse(const arrow::Status& error) {
  constexpr std::array<int, kOutcomeNames.size()> kStatuses = {200, 400, 401, 403, 413,
                                                               503, 503, 504, 503};
  const int status = kStatuses[static_cast<size_t>(OutcomeOf(error))];
  return {.status = status,
          .headers = status == 401   ? "WWW-Authenticate: Bearer\r\n"
                     : status == 503 ? "Retry-After: 1\r\n"
                                     : "",
          .body = error.message() + "\n"};
}

}  // namespace hayfork
