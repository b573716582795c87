// Asks the kernel, through netlink, which user owns a TCP socket.

#pragma once

#include <sys/types.h>

#include <optional>

#include <arrow/result.h>

namespace hayfork {

/// Returns the user who owns the other end of a connected socket, or nothing if that end is not on
/// this machine or its process has closed it. Fails if the kernel cannot be asked.
arrow::Result<std::optional<uid_t>> PeerUser(int connected);

/// Fails unless the kernel names the owner of a socket on which this process listens. Where it does
/// not, as in some sandboxes, PeerUser cannot work.
arrow::Status ProbePeerUser(int listening);

}  // namespace hayfork
