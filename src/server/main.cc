// The program that `hayfork serve` hands over to. It stands apart so that no other command has to
// load gRPC and OpenSSL.

#include <sys/resource.h>

#include <csignal>
#include <cstdlib>
#include <exception>
#include <thread>

#include "core/base/display.h"
#include "core/base/error.h"
#include "core/storage/temporary_folder.h"
#include "engine/internals.h"
#include "server/flight/flight_service.h"
#include "server/http/routes.h"
#include "server/log_text.h"
#include "server/net/network.h"
#include "server/services.h"

namespace hayfork {
namespace {

constexpr int kFailed = 1;
constexpr int kWrongCall = 2;

/// The signals that stop the server. Every thread blocks them, and the first waits for them.
sigset_t BlockStopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  return signals;
}

void AllowManyConnections() {
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

arrow::Status CheckExposure(const ServerOptions& options, const Keys& keys, Log& log) {
  for (const Address& address : {options.http, options.flight}) {
    ARROW_ASSIGN_OR_RAISE(const bool local, IsLoopback(address));
    if (local) continue;
    if (keys.empty() && !options.allow_remote_without_keys) {
      return Invalid(
          "{} can be reached from other machines, and no key is set; set keys in the pod's "
          "runtime.auth or in HAYFORK_API_KEYS, or pass --allow-remote-without-keys",
          address.ToString());
    }
    if (!options.tls_key.empty()) continue;
    if (!keys.empty() && !options.allow_keys_without_tls) {
      return Invalid(
          "{} can be reached from other machines, and keys would travel to it unencrypted; pass "
          "--tls-certificate and --tls-key, or behind a proxy that has TLS, "
          "--allow-keys-without-tls",
          address.ToString());
    }
    log.Warn("no_tls", {{"address", address.ToString()}});
  }
  return arrow::Status::OK();
}

/// Lets running statements finish, within --drain-timeout.
void Drain(Services& services, Network& network, FlightService& flight) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::seconds kToAnswer(2);
  constexpr std::chrono::seconds kToClose(10);
  // What cannot be cancelled, such as the read of a source, has committed nothing.
  std::thread([patience = services.options.drain_timeout + kToClose] {
    std::this_thread::sleep_for(patience);
    std::_Exit(0);
  }).detach();

  const auto wait = [](Clock::duration time, const auto& done) {
    for (const auto end = Clock::now() + time; !done() && Clock::now() < end;) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
  };
  const auto idle = [&] { return network.connections(Protocol::kHttp) == 0 && flight.is_idle(); };
  services.draining = true;
  network.Drain();
  wait(services.options.drain_timeout, idle);
  services.queries.StopAll();
  wait(kToAnswer, idle);
  flight.Stop();
  wait(kToAnswer, [&] { return network.connections(Protocol::kFlight) == 0; });
  network.Stop();
}

arrow::Status ServeUntilSignal(Services& services, const sigset_t& signals) {
  const ServerOptions& options = services.options;
  ARROW_ASSIGN_OR_RAISE(const auto sockets, MakeTemporaryFolder("serve"));
  const std::string flight_socket = *sockets + "/flight";
  ARROW_ASSIGN_OR_RAISE(const auto flight, FlightService::Start(services, flight_socket));
  const bool own_user_only =
      services.keys.empty() && !options.allow_other_users && !options.allow_remote_without_keys;
  ARROW_ASSIGN_OR_RAISE(const auto network, Network::Listen(options, own_user_only, services.log));
  services.log.Info("listening", {{"http", network->address(Protocol::kHttp).ToString()},
                                  {"flight", network->address(Protocol::kFlight).ToString()},
                                  {"tls", options.tls_key.empty() ? "off" : "on"},
                                  {"keys", services.keys.empty() ? "off" : "on"},
                                  {"version", Version()}});
  services.refresher.Start();
  network->Start([&] { return MakeRoutes(services, *network); }, flight_socket);

  int signal = 0;
  sigwait(&signals, &signal);
  services.log.Info("draining", {{"signal", signal == SIGTERM ? "SIGTERM" : "SIGINT"}});
  Drain(services, *network, *flight);
  return arrow::Status::OK();
}

arrow::Status Serve(ServerOptions options, const sigset_t& signals, Log& log) {
  // Warnings about the pod's own text hold no value of a table.
  static thread_local bool reading_pod = false;
  DatabaseOptions database_options{.path = options.db};
  database_options.on_warning = [&](const std::string& text) {
    log.Warn("warning", {{"message", reading_pod ? text : log.Describe(Invalid("{}", text))}});
  };
  ARROW_ASSIGN_OR_RAISE(const Database database, Database::Open(std::move(database_options)));
  auto pod = std::make_shared<Pod>(database);
  if (!options.pod.empty()) {
    reading_pod = true;
    ARROW_ASSIGN_OR_RAISE(pod, Pod::Open(database, options.pod));
    reading_pod = false;
  }
  ARROW_ASSIGN_OR_RAISE(std::vector<ApiKey> pod_keys, pod->spec().api_keys);
  ARROW_ASSIGN_OR_RAISE(const Keys keys, Keys::Gather(std::move(pod_keys)));
  const auto redact = [keys, secrets = pod->secrets()](std::string_view text) {
    return secrets.Redact(keys.Redact(text));
  };
  log.SetUp(redact, NamesInMessages(pod->spec()));
  ARROW_ASSIGN_OR_RAISE(const TlsFiles tls, pod->spec().tls);
  if (options.tls_key.empty()) {
    options.tls_certificate = tls.certificate;
    options.tls_key = tls.key;
  }
  ARROW_RETURN_NOT_OK(CheckExposure(options, keys, log));

  const std::shared_ptr<Engine>& engine = Internals::EngineOf(database);
  engine->files->cache().SetBudget(options.cache_bytes);
  engine->duck.EditGuestLimits([&](GuestLimits& limits) {
    limits.memory_bytes = options.query_memory_bytes;
    limits.spill_bytes = options.max_spill_bytes;
  });
  Refresher refresher(*engine, *pod, log);
  Queries queries(options, engine, *pod, refresher, log);
  Services services{options, *engine, *pod, keys, log, refresher, queries};
  return ServeUntilSignal(services, signals);
}

int ServerMain(std::span<char*> arguments) {
  const arrow::Result<ServerOptions> options = ParseServerOptions(arguments);
  if (!options.ok()) {
    fmt::print(stderr, "error: {}\nRun with --help for the options.\n", options.status().message());
    return kWrongCall;
  }
  if (options->help) {
    fmt::print("{}", ServerHelp());
    return 0;
  }
  const sigset_t signals = BlockStopSignals();
  AllowManyConnections();
  arrow::Status status;
  {
    Log log(/*shows_values=*/options->log_queries);
    status = Serve(*options, signals, log);
    if (status.ok()) log.Info("stopped");
  }
  if (status.ok()) return 0;
  fmt::print(stderr, "error: {}\n", ForDisplay(status.message(), "\n").text);
  return kFailed;
}

}  // namespace
}  // namespace hayfork

int main(int argc, char** argv) {
  try {
    return hayfork::ServerMain({argv, static_cast<size_t>(argc)});
  } catch (const std::exception& error) {
    fmt::print(stderr, "error: {}\n", error.what());
    return hayfork::kFailed;
  }
}
