// A blocking HTTP/1.1 client for requests without a body. It keeps its connections for reuse.
//
// Beast parses the replies, and OpenSSL encrypts. libcurl could replace the rest, but Debian's
// loads two dozen more libraries, which every start would pay for and the wheel would have to ship.

#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <variant>

struct ssl_ctx_st;

namespace hayfork {

struct HttpServer {
  bool uses_tls = true;
  /// An IPv6 address has no brackets here.
  std::string host;
  /// This is negative for the scheme's usual port.
  int port = -1;

  /// Returns the host and any port, as the Host header has them.
  std::string Authority() const;
  /// Returns the same, but with the scheme's usual port if there is no other.
  std::string AuthorityWithPort() const;
};

struct HttpOptions {
  std::optional<HttpServer> proxy;
  /// The proxy's credentials as `user:password`, or empty.
  std::string proxy_login;
  double connect_seconds = 0;
  /// How long a connection may stay silent.
  double silence_seconds = 0;
  /// The certificates to trust. Either may be empty.
  std::string certificate_file;
  std::string certificate_folder;
};

struct HttpCall {
  std::string method;
  HttpServer server;
  /// The path and the query are URL-encoded already.
  std::string path;
  std::string query;
  /// The names are in lower case. The caller supplies `host`.
  std::map<std::string, std::string> headers;
};

struct CallResult {
  int status = 0;
  std::string body;
};

/// Why a request got no whole reply.
struct ConnectionFault {
  enum Kind : uint8_t { kUnreachable, kProxyUnreachable, kTimeout, kBadCertificate, kBroken };

  Kind kind = kBroken;
  std::string detail;
};

/// Sends requests to any servers. Any thread may use one client.
class HttpClient {
 public:
  explicit HttpClient(HttpOptions options);
  ~HttpClient();
  HttpClient(const HttpClient&) = delete;
  HttpClient& operator=(const HttpClient&) = delete;

  /// The request must be safe to repeat: it is sent again if a kept connection turns out closed.
  std::variant<CallResult, ConnectionFault> Send(const HttpCall& call);

 private:
  class Connection;

  /// Loading the certificates takes milliseconds, so the first secure connection does it.
  ssl_ctx_st* TlsContext();

  const HttpOptions options_;
  std::mutex mutex_;  // guards the rest
  std::shared_ptr<ssl_ctx_st> tls_;
  std::multimap<std::string, std::unique_ptr<Connection>> idle_;
};

}  // namespace hayfork
