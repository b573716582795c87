#pragma once

#include <memory>

#include "server/net/network.h"
#include "server/services.h"

namespace hayfork {

/// Makes the handler of all HTTP routes for one I/O thread. The arguments must outlive it.
std::unique_ptr<HttpHandler> MakeRoutes(Services& services, const Network& network);

}  // namespace hayfork
