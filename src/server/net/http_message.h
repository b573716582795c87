// Defines HTTP requests and responses as the routes see them, without the sockets.

#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace hayfork {

struct HttpRequest {
  std::string method;
  std::string target;
  // These are the headers that the routes use. Each is empty if it is absent.
  std::string host;
  std::string accept;
  std::string content_type;
  std::string authorization;
  std::string api_key;
  /// Whether a browser has marked the request as sent by a web page.
  bool from_web_page = false;
  std::string body;
};

struct HttpResponse {
  int status = 200;
  /// These two must point to static storage. Each header in `headers` ends in CR LF.
  std::string_view content_type = "text/plain; charset=utf-8";
  std::string_view headers;
  std::string body;
};

/// Lets a worker thread answer a request. A response that is left unfinished breaks the connection,
/// so that no client takes a part of it for the whole.
class HttpReply {
 public:
  virtual ~HttpReply() = default;

  /// Sends `response.body` as the next part, after waiting until the client has taken the one
  /// before or has left. The first call also sends the status and the headers.
  virtual void Send(const HttpResponse& response, bool last) = 0;
  /// Whether Send has been called, after which an error can only break the response off.
  virtual bool has_begun() const = 0;

  /// Any thread may call this.
  virtual bool client_left() const = 0;
};

using HttpJob = std::function<void(HttpReply&)>;

/// Routes requests. Each I/O thread has a handler of its own.
class HttpHandler {
 public:
  virtual ~HttpHandler() = default;

  /// Either fills `response`, or returns a job that will answer on a worker. It must never block.
  virtual HttpJob Handle(const HttpRequest& request, HttpResponse& response) = 0;
};

}  // namespace hayfork
