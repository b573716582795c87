#include "server/net/peer_user.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <cstring>

#include "core/base/error.h"
#include "core/storage/posix.h"

namespace hayfork {
namespace {

union SocketAddress {
  sockaddr_in6 v6;  // The largest comes first, so that {} zeroes all of the union.
  sockaddr_in v4;
  sockaddr any;
};

void CopyAddress(const SocketAddress& from, __be32* address, __be16* port) {
  if (from.any.sa_family == AF_INET) {
    std::memcpy(address, &from.v4.sin_addr, sizeof(from.v4.sin_addr));
    *port = from.v4.sin_port;
  } else {
    std::memcpy(address, &from.v6.sin6_addr, sizeof(from.v6.sin6_addr));
    *port = from.v6.sin6_port;
  }
}

arrow::Status NetlinkError(std::string_view cause) {
  return Invalid("cannot ask the kernel who owns a socket (netlink sock_diag: {})", cause);
}

/// Returns the owner of the socket that is bound to `source` and connected to `destination`.
arrow::Result<std::optional<uid_t>> SocketOwner(const SocketAddress& source,
                                                const SocketAddress& destination) {
  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } request{};
  request.header.nlmsg_len = sizeof(request);
  request.header.nlmsg_type = SOCK_DIAG_BY_FAMILY;
  request.header.nlmsg_flags = NLM_F_REQUEST;
  request.body.sdiag_family = source.any.sa_family;
  request.body.sdiag_protocol = IPPROTO_TCP;
  inet_diag_sockid& id = request.body.id;
  CopyAddress(source, id.idiag_src, &id.idiag_sport);
  CopyAddress(destination, id.idiag_dst, &id.idiag_dport);
  id.idiag_cookie[0] = id.idiag_cookie[1] = INET_DIAG_NOCOOKIE;

  struct {
    nlmsghdr header;
    union {
      inet_diag_msg body;
      nlmsgerr failure;
    };
  } reply{};
  const Descriptor kernel(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  if (!kernel.is_open() || send(kernel.get(), &request, sizeof(request), 0) < 0 ||
      recv(kernel.get(), &reply, sizeof(reply), MSG_DONTWAIT) < 0) {
    return NetlinkError(std::generic_category().message(errno));
  }
  if (reply.header.nlmsg_type == NLMSG_ERROR && reply.failure.error != -ENOENT) {
    return NetlinkError(std::generic_category().message(-reply.failure.error));
  }
  if (reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY) return std::nullopt;
  // A closed socket has no inode, and is reported as root's. For one that is gone, the kernel may
  // report a socket that listens on the same port.
  if (reply.body.idiag_inode == 0 || reply.body.id.idiag_dport != id.idiag_dport) {
    return std::nullopt;
  }
  return reply.body.idiag_uid;
}

}  // namespace

arrow::Result<std::optional<uid_t>> PeerUser(int connected) {
  SocketAddress own{};
  SocketAddress peer{};
  socklen_t own_size = sizeof(own);
  socklen_t peer_size = sizeof(peer);
  if (getsockname(connected, &own.any, &own_size) != 0 ||
      getpeername(connected, &peer.any, &peer_size) != 0) {
    return std::nullopt;
  }
  return SocketOwner(peer, own);
}

arrow::Status ProbePeerUser(int listening) {
  SocketAddress own{};
  socklen_t size = sizeof(own);
  getsockname(listening, &own.any, &size);
  ARROW_ASSIGN_OR_RAISE(const std::optional<uid_t> user, SocketOwner(own, SocketAddress{}));
  return user ? arrow::Status::OK() : NetlinkError("it reports no TCP sockets");
}

}  // namespace hayfork
