#include "core/storage/object_store/http_client.h"

#include <netdb.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

#include <arrow/util/base64.h>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <fmt/format.h>

#include "core/storage/posix.h"

namespace hayfork {

/// The state behind the lowest BIO of a connection.
struct ClientSocket {
  std::optional<Descriptor> descriptor;
  /// The errno of the transfer that failed, or 0.
  int error = 0;
};

namespace {

using MaybeFault = std::optional<ConnectionFault>;

constexpr size_t kMostIdleConnections = 64;
constexpr uint64_t kMostReplyBytes = 64 << 20;
constexpr uint32_t kMostReplyHeaderBytes = 64 << 10;

int PortOf(const HttpServer& server) {
  if (server.port >= 0) return server.port;
  return server.uses_tls ? 443 : 80;
}

void SetTimeouts(int socket, double seconds) {
  const auto micros = static_cast<int64_t>(seconds * 1e6);
  const timeval time{micros / 1'000'000, micros % 1'000'000};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(socket, SOL_SOCKET, option, &time, sizeof(time));
}

template <typename Call>
int Transfer(BIO* bio, const Call& call) {
  auto& socket = *static_cast<ClientSocket*>(BIO_get_data(bio));
  while (true) {
    const ssize_t count = call(socket.descriptor ? socket.descriptor->get() : -1);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) socket.error = errno;
    return static_cast<int>(count);
  }
}

/// OpenSSL's own socket raises SIGPIPE, which would end the program that we run in.
const BIO_METHOD* SocketMethod() {
  static const BIO_METHOD* const method = [] {
    BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "socket");
    BIO_meth_set_write(made, [](BIO* bio, const char* bytes, int size) {
      return Transfer(bio, [&](int socket) { return send(socket, bytes, size, MSG_NOSIGNAL); });
    });
    BIO_meth_set_read(made, [](BIO* bio, char* bytes, int size) {
      return Transfer(bio, [&](int socket) { return recv(socket, bytes, size, 0); });
    });
    BIO_meth_set_ctrl(made, [](BIO*, int command, int64_t, void*) -> int64_t {
      return command == BIO_CTRL_FLUSH ? 1 : 0;
    });
    return made;
  }();
  return method;
}

std::string ProxyLoginHeader(const HttpOptions& options) {
  if (options.proxy_login.empty()) return "";
  return fmt::format("proxy-authorization: Basic {}\r\n",
                     arrow::util::base64_encode(options.proxy_login));
}

}  // namespace

std::string HttpServer::Authority() const {
  std::string text = host.find(':') == std::string::npos ? host : "[" + host + "]";
  return port < 0 ? text : fmt::format("{}:{}", text, port);
}

std::string HttpServer::AuthorityWithPort() const {
  return HttpServer{uses_tls, host, PortOf(*this)}.Authority();
}

class HttpClient::Connection {
 public:
  Connection() : stream_(BIO_new(SocketMethod())) { BIO_set_data(stream_, &socket_); }
  ~Connection() { BIO_free_all(stream_); }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  MaybeFault Open(const HttpServer& server, HttpClient& client) {
    const HttpOptions& options = client.options_;
    if (MaybeFault fault = Connect(options.proxy.value_or(server), options)) {
      if (options.proxy) fault->kind = ConnectionFault::kProxyUnreachable;
      return fault;
    }
    if (options.proxy && options.proxy->uses_tls) {
      if (MaybeFault fault = StartTls(options.proxy->host, client.TlsContext())) return fault;
    }
    if (!server.uses_tls) return std::nullopt;
    if (options.proxy) {
      const std::string target = server.AuthorityWithPort();
      CallResult reply;
      if (MaybeFault fault = Exchange(fmt::format("CONNECT {0} HTTP/1.1\r\nhost: {0}\r\n{1}\r\n",
                                                  target, ProxyLoginHeader(options)),
                                      /*has_body=*/false, &reply)) {
        return fault;
      }
      if (reply.status / 100 != 2) {
        return ConnectionFault{ConnectionFault::kUnreachable,
                               fmt::format("the proxy answers {}", reply.status)};
      }
    }
    return StartTls(server.host, client.TlsContext());
  }

  MaybeFault Exchange(const std::string& request, bool has_body, CallResult* reply) {
    has_answered_ = false;
    for (std::string_view rest = request; !rest.empty();) {
      const int count = BIO_write(stream_, rest.data(), static_cast<int>(rest.size()));
      if (count <= 0) return LastFault();
      rest.remove_prefix(count);
    }
    boost::beast::http::response_parser<boost::beast::http::string_body> parser;
    parser.body_limit(kMostReplyBytes);
    parser.header_limit(kMostReplyHeaderBytes);
    parser.eager(true);
    parser.skip(!has_body);
    std::string unparsed;
    std::array<char, 16384> received{};
    while (!parser.is_done()) {
      const int count = BIO_read(stream_, received.data(), received.size());
      boost::beast::error_code error;
      if (count > 0) {
        has_answered_ = true;
        unparsed.append(received.data(), count);
        unparsed.erase(0, parser.put(boost::asio::buffer(unparsed), error));
      } else if (socket_.error == 0 && parser.is_header_done() && parser.need_eof()) {
        parser.put_eof(error);
      } else {
        return LastFault();
      }
      if (error && error != boost::beast::http::error::need_more)
        return ConnectionFault{ConnectionFault::kBroken, error.message()};
    }
    is_reusable_ = parser.keep_alive() && unparsed.empty();
    *reply = {static_cast<int>(parser.get().result_int()), std::move(parser.get().body())};
    return std::nullopt;
  }

  /// Whether the last exchange brought any bytes, and whether another may follow it.
  bool has_answered() const { return has_answered_; }
  bool is_reusable() const { return is_reusable_; }

 private:
  MaybeFault Connect(const HttpServer& server, const HttpOptions& options) {
    const addrinfo hints{.ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    const std::string port = std::to_string(PortOf(server));
    if (const int error = getaddrinfo(server.host.c_str(), port.c_str(), &hints, &found))
      return ConnectionFault{ConnectionFault::kUnreachable, gai_strerror(error)};
    const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> addresses(found, freeaddrinfo);
    int error = 0;
    for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
      const int opened =
          socket_.descriptor.emplace(socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0))
              .get();
      SetTimeouts(opened, options.connect_seconds);
      if (connect(opened, address->ai_addr, address->ai_addrlen) == 0) {
        SetTimeouts(opened, options.silence_seconds);
        return std::nullopt;
      }
      error = errno;
    }
    return ConnectionFault{
        error == EINPROGRESS ? ConnectionFault::kTimeout : ConnectionFault::kUnreachable,
        std::generic_category().message(error)};
  }

  MaybeFault StartTls(const std::string& host, SSL_CTX* context) {
    BIO* const layer = BIO_new_ssl(context, /*client=*/1);
    if (layer == nullptr) return LastFault();
    stream_ = BIO_push(layer, stream_);
    SSL* tls = nullptr;
    BIO_ctrl(layer, BIO_C_GET_SSL, 0, static_cast<void*>(&tls));
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls), host.c_str()) != 1) {
      if (SSL_set1_host(tls, host.c_str()) != 1) return LastFault();
      std::string name = host;
      SSL_ctrl(tls, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, name.data());
    }
    ERR_clear_error();
    if (SSL_do_handshake(tls) == 1) return std::nullopt;
    ConnectionFault fault = LastFault();
    if (SSL_get_verify_result(tls) != X509_V_OK) fault.kind = ConnectionFault::kBadCertificate;
    if (fault.kind == ConnectionFault::kBroken) fault.kind = ConnectionFault::kUnreachable;
    return fault;
  }

  ConnectionFault LastFault() const {
    const char* const reason = ERR_reason_error_string(ERR_peek_last_error());
    ERR_clear_error();
    if (socket_.error == 0)
      return {ConnectionFault::kBroken, reason != nullptr ? reason : "the server closed it"};
    return {socket_.error == EAGAIN ? ConnectionFault::kTimeout : ConnectionFault::kBroken,
            std::generic_category().message(socket_.error)};
  }

  ClientSocket socket_;
  /// The socket, under a layer of TLS for each secure hop.
  BIO* stream_;
  bool has_answered_ = false;
  bool is_reusable_ = false;
};

HttpClient::HttpClient(HttpOptions options) : options_(std::move(options)) {}
HttpClient::~HttpClient() = default;

SSL_CTX* HttpClient::TlsContext() {
  const std::scoped_lock lock(mutex_);
  if (tls_) return tls_.get();
  // A static Database may close its connections after OpenSSL's exit handler would have run.
  OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, nullptr);
  SSL_CTX* const context = SSL_CTX_new(TLS_client_method());
  if (context == nullptr) return nullptr;
  tls_.reset(context, SSL_CTX_free);
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_quiet_shutdown(context, 1);
  // As curl does, trust an intermediate certificate that the user names.
  X509_STORE_set_flags(SSL_CTX_get_cert_store(context), X509_V_FLAG_PARTIAL_CHAIN);
  // If neither loads, no certificate is trusted, and the error of the request says so.
  SSL_CTX_load_verify_file(context, options_.certificate_file.c_str());
  if (!options_.certificate_folder.empty())
    SSL_CTX_load_verify_dir(context, options_.certificate_folder.c_str());
  return context;
}

std::variant<CallResult, ConnectionFault> HttpClient::Send(const HttpCall& call) {
  const std::string origin =
      fmt::format("{}://{}", call.server.uses_tls ? "https" : "http", call.server.Authority());
  const bool asks_proxy = options_.proxy && !call.server.uses_tls;
  std::string request =
      fmt::format("{} {}{}{}{} HTTP/1.1\r\n", call.method, asks_proxy ? origin : "", call.path,
                  call.query.empty() ? "" : "?", call.query);
  for (const auto& [name, value] : call.headers) request += fmt::format("{}: {}\r\n", name, value);
  request += (asks_proxy ? ProxyLoginHeader(options_) : "") + "\r\n";

  while (true) {
    std::unique_ptr<Connection> connection;
    {
      const std::scoped_lock lock(mutex_);
      if (auto kept = idle_.extract(origin)) connection = std::move(kept.mapped());
    }
    const bool was_kept = connection != nullptr;
    if (!was_kept) {
      connection = std::make_unique<Connection>();
      if (MaybeFault fault = connection->Open(call.server, *this)) return *std::move(fault);
    }
    CallResult reply;
    if (MaybeFault fault = connection->Exchange(request, /*has_body=*/true, &reply)) {
      if (was_kept && fault->kind == ConnectionFault::kBroken && !connection->has_answered())
        continue;
      return *std::move(fault);
    }
    const std::scoped_lock lock(mutex_);
    if (connection->is_reusable() && idle_.size() < kMostIdleConnections)
      idle_.emplace(origin, std::move(connection));
    return reply;
  }
}

}  // namespace hayfork
