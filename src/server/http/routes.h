// Answers the HTTP routes. POST /v1/sql is in sql_route.h.

#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "server/net/network.h"
#include "server/services.h"

namespace hayfork {

/// Makes the handler of all HTTP routes for one I/O thread. The arguments must outlive it.
std::unique_ptr<HttpHandler> MakeRoutes(Services& services, const Network& network);

/// Makes a response with the error's message as plain text, and the HTTP status of its Outcome.
HttpResponse ErrorResponse(const arrow::Status& error);

/// Returns the description of the routes in OpenAPI 3.1, as JSON.
std::string OpenApiDescription();

HttpResponse ListDatasets(const Services& services, bool with_status);

/// Asks for a refresh of the dataset that the URL calls `name`. This may wait for storage, to see
/// whether the files have indexes.
HttpResponse RefreshDataset(const Services& services, std::string_view name, std::string_view body);

}  // namespace hayfork
