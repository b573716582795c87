#include "server/net/network.h"

#include <unistd.h>

#include <deque>
#include <thread>
#include <utility>
#include <vector>

#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <fmt/chrono.h>

#include "core/base/error.h"
#include "server/net/connection.h"
#include "server/net/peer_user.h"

namespace hayfork {
namespace {

using Tcp = asio::ip::tcp;

constexpr std::chrono::milliseconds kTick(100);
/// Past the limit, this many connections at a time are told why they are refused.
constexpr int64_t kMostRefusals = 256;

arrow::Result<Tcp::endpoint> Resolve(const Address& address) {
  asio::io_context context;
  NetError error;
  const auto found =
      Tcp::resolver(context).resolve(address.host, std::to_string(address.port), error);
  if (error) return Invalid("cannot find the address {}: {}", address.ToString(), error.message());
  for (const auto& each : found) {
    if (each.endpoint().address().is_v4()) return each.endpoint();
  }
  return found.begin()->endpoint();
}

/// gRPC's clients insist that the server agree to HTTP/2.
int ChooseHttp2(SSL* /*connection*/, const uint8_t** chosen, uint8_t* size, const uint8_t* offered,
                unsigned offered_size, void* /*argument*/) {
  static constexpr uint8_t kHttp2[] = {2, 'h', '2'};
  const int found = SSL_select_next_proto(const_cast<uint8_t**>(chosen), size, kHttp2,
                                          sizeof(kHttp2), offered, offered_size);
  return found == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_ALERT_FATAL;
}

arrow::Status SetUpTls(const ServerOptions& options, Protocol protocol, asio::ssl::context& tls) {
  SSL_CTX* native = tls.native_handle();
  SSL_CTX_set_min_proto_version(native, TLS1_2_VERSION);
  SSL_CTX_set_options(native, SSL_OP_NO_RENEGOTIATION);
  if (protocol == Protocol::kFlight) SSL_CTX_set_alpn_select_cb(native, ChooseHttp2, nullptr);
  NetError error;
  if (tls.use_certificate_chain_file(options.tls_certificate, error)) {
    return Invalid("cannot read a PEM certificate from \"{}\": {}", options.tls_certificate,
                   error.message());
  }
  if (tls.use_private_key_file(options.tls_key, asio::ssl::context::pem, error) ||
      SSL_CTX_check_private_key(native) != 1) {
    return Invalid("\"{}\" does not hold the certificate's private key, as PEM", options.tls_key);
  }
  return arrow::Status::OK();
}

class AsioNetwork final : public Network {
 public:
  AsioNetwork(const ServerOptions& options, bool own_user_only, Log& log)
      : options_(options), own_user_only_(own_user_only) {
    for (int64_t i = 0; i < options.io_threads; ++i) {
      loops_.push_back(std::make_unique<Loop>(options, log, workers_));
      timers_.emplace_back(loops_.back()->context);
    }
  }
  ~AsioNetwork() override { AsioNetwork::Stop(); }

  arrow::Status Bind(Protocol protocol, const Address& address) {
    ARROW_ASSIGN_OR_RAISE(const Tcp::endpoint endpoint, Resolve(address));
    Port& port = ports_.emplace_back(protocol, loops_[0]->context);
    if (!options_.tls_key.empty()) {
      ARROW_RETURN_NOT_OK(
          SetUpTls(options_, protocol, port.tls.emplace(asio::ssl::context::tls_server)));
    }
    NetError error;
    Tcp::acceptor& acceptor = port.acceptor;
    if (acceptor.open(endpoint.protocol(), error) ||
        acceptor.set_option(Tcp::acceptor::reuse_address(true), error) ||
        acceptor.bind(endpoint, error) ||
        acceptor.listen(Tcp::acceptor::max_listen_connections, error)) {
      return Invalid("cannot listen on {}: {}; --{} names another address", address.ToString(),
                     error.message(), kProtocolNames[static_cast<size_t>(protocol)]);
    }
    port.address = {endpoint.address().to_string(), acceptor.local_endpoint().port()};
    if (!own_user_only_) return arrow::Status::OK();
    arrow::Status probe = ProbePeerUser(acceptor.native_handle());
    if (probe.ok()) return probe;
    return Invalid(
        "{}, so the server cannot tell its own user from others; set keys in the pod's "
        "runtime.auth or in HAYFORK_API_KEYS, or pass --allow-other-users to let every user in",
        probe.message());
  }

  void Start(const HandlerMaker& make_handler, const std::string& flight_socket) override {
    flight_socket_ = flight_socket;
    for (size_t i = 0; i < loops_.size(); ++i) {
      loops_[i]->handler = make_handler();
      Tick(i);
    }
    for (const auto& loop : loops_) threads_.emplace_back(Run, std::ref(*loop));
  }

  void Drain() override {
    OnEachLoop([this](Loop& loop) {
      loop.draining = true;
      if (&loop == loops_[0].get()) {
        NetError ignored;
        for (Port& port : ports_) ignored = port.acceptor.close(ignored);
      }
      ForEachConnection(loop, &Connection::Drain);
    });
  }

  void Stop() override {
    if (threads_.empty()) return;
    OnEachLoop([](Loop& loop) {
      ForEachConnection(loop, &Connection::Close);
      loop.context.stop();
    });
    for (std::thread& thread : std::exchange(threads_, {})) thread.join();
    workers_.Join();
  }

  Address address(Protocol protocol) const override {
    return ports_[static_cast<size_t>(protocol)].address;
  }
  int64_t connections(Protocol protocol) const override {
    return ports_[static_cast<size_t>(protocol)].served;
  }

 private:
  /// A listening socket. The first loop accepts the connections of both ports.
  struct Port {
    Port(Protocol spoken, asio::io_context& context) : protocol(spoken), acceptor(context) {}

    Protocol protocol;
    Tcp::acceptor acceptor;
    Address address;
    std::optional<asio::ssl::context> tls;
    bool accepting = false;
    std::atomic<int64_t> served = 0;
    std::atomic<int64_t> refused = 0;
  };

  static void Run(Loop& loop) {
    while (!loop.context.stopped()) {
      try {
        loop.context.run();
      } catch (const std::exception& error) {  // Its connection is left to time out.
        loop.LogException(error);
      }
    }
  }

  static void ForEachConnection(Loop& loop, void (Connection::*call)()) {
    // The call may close a connection, which takes it out of the set.
    const std::vector copy(loop.connections.begin(), loop.connections.end());
    for (const auto& connection : copy) ((*connection).*call)();
  }

  void OnEachLoop(const std::function<void(Loop&)>& call) {
    for (const auto& loop : loops_) asio::post(loop->context, [call, &own = *loop] { call(own); });
  }

  void Tick(size_t number) {
    timers_[number].expires_after(kTick);
    timers_[number].async_wait([this, number](NetError error) {
      if (!error) Tick(number);
    });
    Loop& loop = *loops_[number];
    loop.now = Loop::Clock::now();
    loop.date_header =
        fmt::format("Date: {:%a, %d %b %Y %T} GMT\r\n", fmt::gmtime(std::time(nullptr)));
    ForEachConnection(loop, &Connection::Tick);
    if (number > 0 || loop.draining) return;
    for (Port& port : ports_) Accept(port);
  }

  /// Fails with the reason that a client is told if its connection is not to be served.
  arrow::Status Admit(const Port& port, TcpSocket& socket) const {
    if (own_user_only_) {
      const auto user = PeerUser(socket.native_handle());
      if (!user.ok()) return Refusal(Outcome::kUnavailable, user.status().message());
      if (*user != geteuid() && *user != uid_t{0}) {
        return Refusal(Outcome::kForbidden,
                       "a server without keys answers only to its own user and root; give it keys, "
                       "or start it with --allow-other-users");
      }
    }
    if (port.served < options_.max_connections) return arrow::Status::OK();
    return Refusal(Outcome::kUnavailable,
                   fmt::format("the server has its --max-connections of {}; try again",
                               options_.max_connections));
  }

  /// After an error, such as a lack of file descriptors, the next tick tries again.
  void Accept(Port& port) {
    if (std::exchange(port.accepting, true)) return;
    Loop& loop = *loops_[next_loop_++ % loops_.size()];
    port.acceptor.async_accept(loop.context, [this, &port, &loop](NetError error,
                                                                  TcpSocket socket) {
      port.accepting = false;
      if (error) return;
      Accept(port);
      const arrow::Status admission = Admit(port, socket);
      if (!admission.ok() && port.refused >= kMostRefusals) return;
      std::atomic<int64_t>& count = admission.ok() ? port.served : port.refused;
      Arrival arrival{loop, std::move(socket), port.tls ? &*port.tls : nullptr, count, admission};
      auto connection = port.protocol == Protocol::kHttp
                            ? MakeHttpConnection(std::move(arrival))
                            : MakeFlightRelay(std::move(arrival), flight_socket_);
      ++count;
      asio::post(loop.context, [connection] { connection->Start(); });
    });
  }

  const ServerOptions& options_;
  const bool own_user_only_;
  std::string flight_socket_;
  Workers workers_;
  std::vector<std::unique_ptr<Loop>> loops_;
  std::deque<asio::steady_timer> timers_;
  /// In the order of Protocol.
  std::deque<Port> ports_;
  size_t next_loop_ = 0;
  std::vector<std::thread> threads_;
};

}  // namespace

arrow::Result<bool> IsLoopback(const Address& address) {
  ARROW_ASSIGN_OR_RAISE(const Tcp::endpoint endpoint, Resolve(address));
  return endpoint.address().is_loopback();
}

arrow::Result<std::unique_ptr<Network>> Network::Listen(const ServerOptions& options,
                                                        bool own_user_only, Log& log) {
  auto network = std::make_unique<AsioNetwork>(options, own_user_only, log);
  ARROW_RETURN_NOT_OK(network->Bind(Protocol::kHttp, options.http));
  ARROW_RETURN_NOT_OK(network->Bind(Protocol::kFlight, options.flight));
  return network;
}

}  // namespace hayfork
