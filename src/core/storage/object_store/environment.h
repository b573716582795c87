// Reads the environment variables that say how to reach a server.

#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "core/storage/object_store/http_client.h"

namespace hayfork {

/// Returns the value of the first of these variables that is not empty, or "" if all are.
std::string FirstVariable(std::initializer_list<const char*> names);

/// Returns the URL of the proxy for requests to `endpoint`, which is `scheme://host[:port]`.
/// Returns "" if they go directly, as those to loopback always do.
std::string ProxyFor(const std::string& endpoint);

/// Whether a list in the form of NO_PROXY names `server`, or a domain that contains it.
bool NamesServer(std::string_view list, const HttpServer& server);

}  // namespace hayfork
