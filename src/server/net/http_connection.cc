#include <condition_variable>
#include <mutex>
#include <utility>

#include <boost/asio/post.hpp>
#include <boost/beast/http/status.hpp>
#include <fmt/format.h>

#include "format/number_text.h"
#include "server/net/connection.h"
#include "server/net/request_parser.h"
#include "server/outcome.h"

namespace hayfork {
namespace {

/// The limit for pipelined requests, for their responses, and for a buffer that is kept for reuse.
constexpr size_t kMostBufferedBytes = 1 << 16;

void ClearBuffer(std::string& buffer) {
  buffer.clear();
  if (buffer.capacity() > kMostBufferedBytes) buffer.shrink_to_fit();
}

/// Answers requests in order: at once where the handler can, and else one at a time on a worker.
/// It goes on reading meanwhile, which is how it learns that a client has left.
class HttpConnection final : public Connection {
 public:
  using Connection::Connection;

  void Drain() override {
    if (!parser_ && !on_worker_ && !writing()) Close();
  }

 private:
  /// The worker's side. It hands each part to the loop's thread, once the one before has gone.
  class Reply final : public HttpReply {
   public:
    explicit Reply(std::shared_ptr<HttpConnection> connection)
        : connection_(std::move(connection)) {}
    ~Reply() override {
      if (!finished_) HandOver([](HttpConnection& connection) { connection.Close(); });
    }

    void Send(const HttpResponse& response, bool last) override {
      finished_ = last;
      HandOver(
          [response, last, first = !std::exchange(has_begun_, true)](HttpConnection& connection) {
            if (first) {
              connection.AddResponse(response, last);
            } else {
              connection.AddPart(response.body, last);
            }
            connection.SendPart(last);
          });
    }

    bool has_begun() const override { return has_begun_; }
    bool client_left() const override { return connection_->left_; }

   private:
    void HandOver(std::function<void(HttpConnection&)> step) {
      HttpConnection& to = *connection_;
      std::unique_lock lock(to.part_mutex_);
      to.part_taken_.wait(lock, [&] { return !to.has_part_ || to.left_; });
      if (to.left_) return;
      to.has_part_ = true;
      asio::post(to.loop().context, [connection = connection_, step = std::move(step)] {
        if (!connection->closed()) step(*connection);
      });
    }

    std::shared_ptr<HttpConnection> connection_;
    bool has_begun_ = false;
    bool finished_ = false;
  };

  void OnOpen() override {
    if (!admission().ok()) Refuse(HttpStatusOf(admission()), admission().message());
    Advance();
  }

  void OnRead(std::string_view bytes) override {
    if (!closing_) received_ += bytes;
    Advance();
  }

  void OnWritten() override {
    ClearBuffer(sending_);
    if (unsent_.empty() && std::exchange(sends_part_, false)) {
      const std::scoped_lock lock(part_mutex_);
      has_part_ = false;
      part_taken_.notify_all();
    }
    awaits_rest_ = false;
    Advance();
  }

  void OnTimeout() override {
    if (writing() || !parser_) return Close();
    Refuse(408, "the request took longer to arrive than the --io-timeout");
    Advance();
  }

  void OnClose() override {
    const std::scoped_lock lock(part_mutex_);
    left_ = true;
    part_taken_.notify_all();
  }

  /// Does all that can be done now, and sets the time limit for what is awaited.
  void Advance() {
    const ServerOptions& options = loop().options;
    if (!writing()) {
      AnswerRequests();
      if (!unsent_.empty()) {
        sending_.swap(unsent_);
        ExpireIn(options.io_timeout);
        Write(sending_);
      } else if (on_worker_) {
        NeverExpire();
      } else if (closing_ || (loop().draining && !parser_)) {
        return Linger();
      } else if (!parser_) {
        ExpireIn(options.idle_timeout);
      } else if (!std::exchange(awaits_rest_, true)) {
        ExpireIn(options.io_timeout);  // for the whole request, however it trickles
      }
    }
    if (received_.size() < kMostBufferedBytes) Read();
  }

  void AnswerRequests() {
    std::string_view input = received_;
    while (!input.empty() && !on_worker_ && !closing_ && unsent_.size() < kMostBufferedBytes) {
      if (!Parse(input)) break;
      is_http_1_0_ = parser_->is_http_1_0();
      keeps_alive_ = parser_->keep_alive();
      parser_.reset();
      awaits_rest_ = false;
      Answer();
      ClearBuffer(request_.body);
    }
    received_.erase(0, received_.size() - input.size());
  }

  /// Takes bytes from `input`. True once a request is whole.
  bool Parse(std::string_view& input) {
    const int64_t limit = loop().options.max_request_bytes;
    if (!parser_) parser_.emplace(request_, limit);
    NetError error;
    while (!error && !input.empty() && !parser_->is_done()) {
      input.remove_prefix(parser_->put(asio::const_buffer(input.data(), input.size()), error));
    }
    if (!error && parser_->is_done()) return true;
    if (error == http::error::body_limit || parser_->announces_too_much()) {
      Refuse(413,
             fmt::format("the request is larger than the --max-request-size of {} bytes", limit));
    } else if (error == http::error::header_limit ||
               input.size() > RequestParser::kMostHeaderBytes) {
      Refuse(431, "the request's headers are too long");
    } else if (error && error != http::error::need_more) {
      Refuse(400, "the request is not HTTP/1.1: " + error.message());
    } else if (parser_->TakeExpectation()) {
      unsent_ += "HTTP/1.1 100 Continue\r\n\r\n";
    }
    return false;
  }

  void Answer() {
    HttpResponse& response = loop().response;
    response = {.body = std::move(response.body)};
    ClearBuffer(response.body);
    is_head_ = request_.method == "HEAD";
    HttpJob job;
    try {
      job = loop().handler->Handle(request_, response);
    } catch (const std::bad_alloc&) {
      return Refuse(503, "out of memory");
    }
    if (!job) return AddResponse(response, true);
    on_worker_ =
        loop().workers.Run([self = std::static_pointer_cast<HttpConnection>(shared_from_this()),
                            job = std::move(job)] {
          Reply reply(self);
          try {
            job(reply);
          } catch (const std::exception& error) {
            self->loop().LogException(error);
          }
        });
    if (!on_worker_) Refuse(503, "the server cannot start another thread; try again");
  }

  /// Ends the connection with an error.
  void Refuse(int status, const std::string& message) {
    loop().log.Warn("request_refused", {{"status", int64_t{status}}, {"error", message}});
    parser_.reset();
    keeps_alive_ = is_head_ = false;
    AddResponse({.status = status, .body = message + "\n"}, true);
  }

  void AddResponse(const HttpResponse& response, bool whole) {
    closing_ = !keeps_alive_ || loop().draining || (is_http_1_0_ && !whole);
    const auto reason = http::obsolete_reason(static_cast<http::status>(response.status));
    AppendNumber(response.status, unsent_ += "HTTP/1.1 ");
    unsent_.append(" ").append(reason.data(), reason.size()).append("\r\nContent-Type: ");
    unsent_.append(response.content_type).append("\r\n");
    unsent_.append(loop().date_header).append(response.headers);
    if (closing_ || is_http_1_0_) {
      unsent_ += closing_ ? "Connection: close\r\n" : "Connection: keep-alive\r\n";
    }
    if (whole) {
      AppendNumber(response.body.size(), unsent_ += "Content-Length: ");
      unsent_ += "\r\n\r\n";
      if (!is_head_) unsent_ += response.body;
    } else {
      unsent_ += is_http_1_0_ ? "\r\n" : "Transfer-Encoding: chunked\r\n\r\n";
      AddPart(response.body, false);
    }
  }

  void AddPart(std::string_view part, bool last) {
    if (is_http_1_0_) {
      unsent_ += part;
      return;
    }
    if (!part.empty()) unsent_.append(fmt::format("{:x}\r\n", part.size())).append(part) += "\r\n";
    if (last) unsent_ += "0\r\n\r\n";
  }

  void SendPart(bool last) {
    on_worker_ = !last;
    sends_part_ = true;
    if (unsent_.empty() && !writing()) return OnWritten();
    Advance();
  }

  std::string received_;
  HttpRequest request_;
  /// Present while a request is arriving.
  std::optional<RequestParser> parser_;
  bool awaits_rest_ = false;
  // These describe the request that is being answered.
  bool is_http_1_0_ = false;
  bool is_head_ = false;
  bool keeps_alive_ = false;
  bool on_worker_ = false;
  /// No further request will be answered.
  bool closing_ = false;
  std::string unsent_;
  std::string sending_;
  /// Whether `unsent_` or `sending_` holds a part from a worker.
  bool sends_part_ = false;

  std::mutex part_mutex_;  // guards the rest
  std::condition_variable part_taken_;
  bool has_part_ = false;
  std::atomic<bool> left_ = false;
};

}  // namespace

std::shared_ptr<Connection> MakeHttpConnection(Arrival arrival) {
  return std::make_shared<HttpConnection>(std::move(arrival));
}

}  // namespace hayfork
