#pragma once

#include <memory>
#include <string>

#include <arrow/result.h>

#include "server/services.h"

namespace hayfork {

/// Runs Arrow's Flight server on a private Unix socket, to which Network relays the clients.
class FlightService {
 public:
  /// `services` must outlive the result.
  static arrow::Result<std::unique_ptr<FlightService>> Start(Services& services,
                                                             const std::string& socket_path);

  virtual ~FlightService() = default;

  /// Whether no call is under way, and no client is about to fetch its rows. Any thread may ask.
  virtual bool is_idle() const = 0;

  /// Cancels the calls that are under way, and closes the connections.
  virtual void Stop() = 0;
};

}  // namespace hayfork
