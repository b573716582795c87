// The HTTP proxy that the environment names for an S3 endpoint.

#pragma once

#include <string>
#include <string_view>

namespace hayfork {

/// The proxy's URL for requests to `endpoint`, which is `scheme://host[:port]`. Empty if they go
/// directly, as those to loopback always do.
std::string ProxyFor(std::string_view endpoint);

/// Whether a list in the form of NO_PROXY names the host, or a domain that it lies in.
bool NamesHost(std::string_view list, std::string_view host, std::string_view port);

}  // namespace hayfork
