#pragma once

#include <sys/types.h>

#include <optional>

namespace hayfork {

/// Asks the kernel which user owns the other end of a connected TCP socket. Returns nothing if that
/// end is not on this machine, or if its process has closed it.
std::optional<uid_t> PeerUser(int connected);

}  // namespace hayfork
