// Owns the server's sockets. Only this folder includes Asio and Beast, which are slow to compile.

#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include <arrow/result.h>

#include "server/log.h"
#include "server/metrics.h"
#include "server/net/http_message.h"
#include "server/options.h"

namespace hayfork {

/// Whether only this machine can reach the address.
arrow::Result<bool> IsLoopback(const Address& address);

/// Serves the HTTP and Flight ports, with their TLS, limits and timeouts. It speaks HTTP itself. It
/// relays Flight to a private socket, since Arrow's Flight server has no limits that can be set.
class Network {
 public:
  using HandlerMaker = std::function<std::unique_ptr<HttpHandler>()>;

  /// Takes the ports. With `own_user_only`, it refuses a connection unless the kernel says that it
  /// comes from this process's user or from root, and fails if the kernel cannot say. The arguments
  /// must outlive the result.
  static arrow::Result<std::unique_ptr<Network>> Listen(const ServerOptions& options,
                                                        bool own_user_only, Log& log);

  virtual ~Network() = default;

  virtual void Start(const HandlerMaker& make_handler, const std::string& flight_socket) = 0;
  /// Stops accepting connections, and closes each HTTP connection once it has no request to answer.
  virtual void Drain() = 0;
  /// Closes all connections, and waits for the threads.
  virtual void Stop() = 0;

  // Any thread may call these.
  virtual Address address(Protocol protocol) const = 0;
  virtual int64_t connections(Protocol protocol) const = 0;
};

}  // namespace hayfork
