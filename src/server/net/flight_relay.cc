#include <algorithm>
#include <unordered_map>
#include <utility>

#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/write.hpp>

#include "server/net/connection.h"

namespace hayfork {
namespace {

// HTTP/2's frames (RFC 9113): 3 bytes of length, a type, flags and 4 bytes of stream, then the
// payload.
constexpr size_t kFrameHeaderBytes = 9;
constexpr size_t kPrefaceBytes = 24;
constexpr uint8_t kDataFrame = 0;
constexpr uint8_t kHeadersFrame = 1;
constexpr uint8_t kResetFrame = 3;
constexpr uint8_t kGoAwayFrame = 7;
constexpr uint8_t kEndStreamFlag = 1;

/// Adds up the requests that a client has begun to send and not ended. gRPC holds each whole before
/// anyone can look at its size or its key.
class UploadMeter {
 public:
  void Take(std::string_view bytes) {
    while (!bytes.empty()) {
      const size_t skipped = std::min(to_skip_, bytes.size());
      to_skip_ -= skipped;
      const std::string_view part = bytes.substr(skipped, kFrameHeaderBytes - header_.size());
      header_ += part;
      bytes.remove_prefix(skipped + part.size());
      if (header_.size() == kFrameHeaderBytes) TakeFrame();
    }
  }

  int64_t bytes() const { return bytes_; }
  size_t streams() const { return streams_.size(); }

 private:
  uint32_t Field(size_t at, size_t size) const {
    uint32_t number = 0;
    for (size_t i = at; i < at + size; ++i) number = number << 8 | static_cast<uint8_t>(header_[i]);
    return number;
  }

  void TakeFrame() {
    to_skip_ = Field(0, 3);
    const uint32_t type = Field(3, 1);
    const bool ends = type == kResetFrame || (Field(4, 1) & kEndStreamFlag) != 0;
    const uint32_t stream = Field(5, 4) & INT32_MAX;
    header_.clear();
    if (type != kDataFrame && type != kHeadersFrame && type != kResetFrame) return;
    int64_t& sent = streams_[stream];
    sent += static_cast<int64_t>(to_skip_);
    bytes_ += static_cast<int64_t>(to_skip_);
    if (!ends) return;
    bytes_ -= sent;
    streams_.erase(stream);
  }

  size_t to_skip_ = kPrefaceBytes;
  std::string header_;
  std::unordered_map<uint32_t, int64_t> streams_;
  int64_t bytes_ = 0;
};

/// Returns a GOAWAY frame with `reason`. No SETTINGS frame may go before it: gRPC's client would
/// take the connection for a good one, and retry on new ones without pause or end.
std::string GoAway(std::string_view reason) {
  constexpr char kRefusedStream = 7;
  std::string frame(kFrameHeaderBytes + 8, '\0');
  frame[2] = static_cast<char>(8 + reason.size());
  frame[3] = kGoAwayFrame;
  frame.back() = kRefusedStream;
  return frame.append(reason);
}

/// Carries bytes between a client and the Flight server, a buffer at a time each way.
class FlightRelay final : public Connection {
 public:
  FlightRelay(Arrival arrival, const std::string& socket_path)
      : Connection(std::move(arrival)),
        socket_path_(socket_path),
        server_(loop().context.get_executor()) {}

 private:
  using Local = asio::local::stream_protocol;

  void OnOpen() override {
    if (!admission().ok()) {
      loop().log.Warn("request_refused", {{"error", admission().message()}});
      downstream_ = GoAway(admission().message());
      return Write(downstream_);
    }
    downstream_.resize(1 << 16);
    server_.async_connect(Local::endpoint(socket_path_),
                          [this, self = shared_from_this()](NetError error) {
                            if (error || closed()) return Close();
                            Read();
                            ReadServer();
                          });
  }

  void OnRead(std::string_view bytes) override {
    // Up to here the Flight server refuses a request itself, with a message.
    const int64_t most_bytes = 2 * loop().options.max_request_bytes + (4 << 20);
    constexpr size_t kMostUnfinished = 1024;
    meter_.Take(bytes);
    if (meter_.bytes() > most_bytes || meter_.streams() > kMostUnfinished) {
      loop().log.Warn("request_refused",
                      {{"error", "a Flight client sent far more than the --max-request-size"}});
      return Close();
    }
    Touch();
    asio::async_write(server_, asio::const_buffer(bytes.data(), bytes.size()),
                      [this, self = shared_from_this()](NetError error, size_t /*size*/) {
                        // After an error, what the server said last is still to be passed on.
                        if (!error) Read();
                      });
  }

  void OnWritten() override {
    if (!admission().ok()) return Linger();
    Touch();
    ReadServer();
  }

  void OnClose() override {
    NetError ignored;
    ignored = server_.close(ignored);
  }

  void ReadServer() {
    server_.async_read_some(asio::buffer(downstream_),
                            [this, self = shared_from_this()](NetError error, size_t size) {
                              if (closed()) return;
                              if (error) return loop().draining ? Close() : Linger();
                              ExpireIn(loop().options.io_timeout);
                              Write({downstream_.data(), size});
                            });
  }

  /// A connection is silent while its statement runs, too.
  void Touch() {
    if (!writing()) ExpireIn(loop().options.idle_timeout + loop().options.query_timeout);
  }

  const std::string& socket_path_;
  asio::basic_stream_socket<Local, asio::io_context::executor_type> server_;
  UploadMeter meter_;
  std::string downstream_;
};

}  // namespace

std::shared_ptr<Connection> MakeFlightRelay(Arrival arrival, const std::string& socket_path) {
  return std::make_shared<FlightRelay>(std::move(arrival), socket_path);
}

}  // namespace hayfork
