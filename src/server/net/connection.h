#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream.hpp>

#include "server/log.h"
#include "server/net/http_message.h"
#include "server/net/workers.h"
#include "server/options.h"

namespace hayfork {

namespace asio = boost::asio;
using NetError = boost::system::error_code;
using TcpSocket = asio::basic_stream_socket<asio::ip::tcp, asio::io_context::executor_type>;

class Connection;

/// Holds the state of one I/O thread, which no other thread touches.
struct Loop {
  using Clock = std::chrono::steady_clock;

  /// Logs an exception that ended a request. Any thread may call this.
  void LogException(const std::exception& error) const {
    log.Error("request_failed", {{"error", log.Describe(arrow::Status::Invalid(error.what()))}});
  }

  const ServerOptions& options;
  Log& log;
  Workers& workers;
  std::unique_ptr<HttpHandler> handler;
  asio::io_context context{1};
  std::unordered_set<std::shared_ptr<Connection>> connections;
  /// The time of the last tick. Using it spares each request a look at the clock.
  Clock::time_point now = Clock::now();
  std::string date_header;
  bool draining = false;
  /// The response to the present request. It is a member so that requests reuse its memory.
  HttpResponse response;
};

/// A socket that has been accepted.
struct Arrival {
  Loop& loop;
  TcpSocket socket;
  /// Null without TLS.
  asio::ssl::context* tls;
  /// Counts the connection until it closes.
  std::atomic<int64_t>& count;
  /// If this is an error, the client is only told of it.
  arrow::Status admission;
};

/// Holds a client's connection, plain or TLS, with at most one read and one write under way. Only
/// its loop's thread uses it. Any error closes it.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  explicit Connection(Arrival arrival);
  virtual ~Connection() = default;

  void Start();
  void Close();
  /// Checks the connection's deadline. The loop calls this several times a second.
  void Tick();

  virtual void Drain() {}

 protected:
  virtual void OnOpen() = 0;
  /// Receives bytes from the client. They are valid until the next Read.
  virtual void OnRead(std::string_view bytes) = 0;
  virtual void OnWritten() = 0;
  virtual void OnTimeout() { Close(); }
  virtual void OnClose() {}

  /// Starts a read, unless one is under way.
  void Read();
  /// Starts a write. The bytes must stay valid until OnWritten.
  void Write(std::string_view bytes);
  /// Stops sending, and closes when the client does or after a second. Closing while its bytes are
  /// unread would reset the connection, and the client could lose the end of the response.
  void Linger();

  void ExpireIn(std::chrono::milliseconds time) { deadline_ = loop_.now + time; }
  void NeverExpire() { deadline_ = Loop::Clock::time_point::max(); }

  Loop& loop() const { return loop_; }
  const arrow::Status& admission() const { return admission_; }
  bool closed() const { return closed_; }
  bool writing() const { return writing_; }

 private:
  Loop& loop_;
  TcpSocket socket_;
  std::optional<asio::ssl::stream<TcpSocket&>> tls_;
  std::atomic<int64_t>& count_;
  const arrow::Status admission_;
  bool open_ = false;
  bool reading_ = false;
  bool writing_ = false;
  bool lingering_ = false;
  bool closed_ = false;
  Loop::Clock::time_point deadline_;
  std::array<char, 16384> received_;
};

std::shared_ptr<Connection> MakeHttpConnection(Arrival arrival);
/// `socket_path` must outlive the connection.
std::shared_ptr<Connection> MakeFlightRelay(Arrival arrival, const std::string& socket_path);

}  // namespace hayfork
