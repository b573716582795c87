#include "server/options.h"

#include <getopt.h>

#include <charconv>
#include <variant>
#include <vector>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/base/units.h"
#include "core/snapshot/folder/file_store.h"
#include "server/memory.h"

namespace hayfork {
namespace {

struct Count {
  int64_t* value;
  int64_t min = 1;
};

struct Size {
  int64_t* bytes;
  int64_t min = 0;
};

struct Flag {
  const char* name;
  const char* value;  ///< null if it takes none
  const char* help;
  std::variant<bool*, std::string*, Address*, Count, Size, ServerOptions::Duration*> target;
};

std::vector<Flag> FlagsOf(ServerOptions& o) {
  // clang-format off
  return {
    {"pod", "FILE", "The spicepod; without --db, by default the one in this folder", &o.pod},
    {"db", "DIR", "A database folder to serve", &o.db},
    {"http", "HOST:PORT", "By default 127.0.0.1:8090", &o.http},
    {"flight", "HOST:PORT", "Flight and Flight SQL; by default 127.0.0.1:50051", &o.flight},
    {"tls-certificate", "FILE", "A PEM certificate chain, for TLS on both ports", &o.tls_certificate},
    {"tls-key", "FILE", "Its PEM private key", &o.tls_key},
    {"allow-other-users", nullptr, "Serve every user of this machine though no key is set", &o.allow_other_users},
    {"allow-remote-without-keys", nullptr, "Serve anyone, beyond loopback too, though no key is set", &o.allow_remote_without_keys},
    {"allow-keys-without-tls", nullptr, "Take keys beyond loopback without TLS, as behind a proxy that has it", &o.allow_keys_without_tls},
    {"log-queries", nullptr, "Log every statement and every error whole, with their values", &o.log_queries},
    {"max-request-size", "SIZE", "By default 8MiB", Size{&o.max_request_bytes, 1}},
    {"max-connections", "N", "On each port; by default 1024", Count{&o.max_connections}},
    {"max-running", "N", "Statements at once, apart from key lookups; by default twice the cores", Count{&o.max_running}},
    {"max-queued", "N", "Statements that wait for a slot to run in; by default 128", Count{&o.max_queued, 0}},
    {"max-memory", "SIZE", "Of the process; by default 90% of the machine's", Size{&o.max_memory_bytes, 1}},
    {"query-memory", "SIZE", "For clients' joins, sorts and groups; by default 25% of the machine's", Size{&o.query_memory_bytes, 1 << 24}},
    {"max-spill", "SIZE", "Temporary files for what exceeds that; by default 8GiB", Size{&o.max_spill_bytes}},
    {"cache-size", "SIZE", "For what is read from files; by default 256MiB", Size{&o.cache_bytes}},
    {"max-scan-bytes", "SIZE", "What a statement may read from storage; by default no limit", Size{&o.max_scan_bytes}},
    {"trust-listing-seconds", "N", "How long a listing of files is used again; by default 0", Count{&o.trust_listing_seconds, 0}},
    {"skip-unreadable-files", nullptr, "Leave out files without a sound footer", &o.skip_unreadable_files},
    {"io-threads", "N", "By default half the cores", Count{&o.io_threads}},
    {"query-timeout", "TIME", "From a statement's arrival to its last row; by default 60s", &o.query_timeout},
    {"idle-timeout", "TIME", "Between a connection's requests; by default 2m", &o.idle_timeout},
    {"io-timeout", "TIME", "To send a request, or take a part of a response; by default 30s", &o.io_timeout},
    {"drain-timeout", "TIME", "For running statements after SIGTERM; by default 20s", &o.drain_timeout},
    {"help", nullptr, "Print this help", &o.help},
  };
  // clang-format on
}

template <typename Number>
bool ReadNumber(std::string_view text, Number* number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), *number);
  return error == std::errc() && end == text.data() + text.size();
}

/// Sets a flag's target, or says what it expects.
struct FlagSetter {
  std::string operator()(bool* flag) const {
    *flag = true;
    return "";
  }
  std::string operator()(std::string* path) const {
    *path = text;
    return text.empty() ? "a path" : "";
  }
  std::string operator()(Address* address) const {
    const size_t colon = text.rfind(':');
    if (colon == 0 || colon == std::string_view::npos ||
        !ReadNumber(text.substr(colon + 1), &address->port)) {
      return "HOST:PORT, such as 127.0.0.1:8090";
    }
    const bool brackets = text.starts_with('[') && text[colon - 1] == ']';
    address->host = brackets ? text.substr(1, colon - 2) : text.substr(0, colon);
    return "";
  }
  std::string operator()(Count count) const {
    constexpr int64_t kMost = 1'000'000;
    if (ReadNumber(text, count.value) && *count.value >= count.min && *count.value <= kMost)
      return "";
    return fmt::format("a whole number from {} to {}", count.min, kMost);
  }
  std::string operator()(Size size) const {
    *size.bytes = ParseBytes(text).value_or(-1);
    if (*size.bytes >= size.min) return "";
    return size.min > 1 ? fmt::format("a size of at least {}MiB", size.min >> 20)
                        : "a size, such as 256MiB";
  }
  std::string operator()(ServerOptions::Duration* time) const {
    const auto parsed = ParseDuration(text);
    *time = parsed.value_or(*time);
    return parsed ? "" : "a time, such as 500ms, 30s or 5m";
  }

  std::string_view text;
};

}  // namespace

std::string Address::ToString() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

ServerOptions::ServerOptions()
    : max_running(2 * CoreCount()),
      max_memory_bytes(MachineMemoryBytes() / 10 * 9),
      query_memory_bytes(MachineMemoryBytes() / 4),
      cache_bytes(kDefaultCacheBytes),
      io_threads((CoreCount() + 1) / 2) {}

arrow::Result<ServerOptions> ParseServerOptions(std::span<char*> arguments) {
  constexpr int kFirstFlag = 256;  // past every letter
  ServerOptions options;
  const std::vector<Flag> flags = FlagsOf(options);
  std::vector<option> table;
  table.reserve(flags.size() + 1);
  for (const Flag& flag : flags) {
    table.push_back({flag.name, flag.value ? required_argument : no_argument, nullptr,
                     kFirstFlag + static_cast<int>(table.size())});
  }
  table.emplace_back();
  const int count = static_cast<int>(arguments.size());
  for (int found;
       (found = getopt_long(count, arguments.data(), ":h", table.data(), nullptr)) >= 0;) {
    if (found == ':') return Invalid("{} needs a value", arguments[optind - 1]);
    if (found == '?') return Invalid("there is no option {}", arguments[optind - 1]);
    const Flag& flag = found == 'h' ? flags.back() : flags[found - kFirstFlag];
    const std::string expected = std::visit(FlagSetter{optarg ? optarg : ""}, flag.target);
    if (!expected.empty()) return Invalid("--{} takes {}, not \"{}\"", flag.name, expected, optarg);
  }
  if (optind < count)
    return Invalid("\"{}\" is not an option; a pod goes after --pod", arguments[optind]);
  if (options.tls_certificate.empty() != options.tls_key.empty()) {
    return Invalid("TLS needs both --tls-certificate and --tls-key");
  }
  if (options.pod.empty() && options.db.empty()) options.pod = ".";
  return options;
}

std::string ServerHelp() {
  std::string help =
      "Serve a spicepod or a database folder over HTTP, Flight and Flight SQL\n"
      "Usage: hayfork serve [OPTIONS]\n\nOptions:\n";
  ServerOptions unused;
  for (const Flag& flag : FlagsOf(unused)) {
    help += fmt::format("  {:<29}{}\n",
                        fmt::format("--{} {}", flag.name, flag.value ? flag.value : ""), flag.help);
  }
  return help + R"(
Keys come from the pod's runtime.auth, and from HAYFORK_API_KEYS, separated by commas.

Examples:
  hayfork serve
  curl localhost:8090/v1/sql -d 'SELECT * FROM orders WHERE order_id = 42'
  HAYFORK_API_KEYS=$READER,$WRITER:rw hayfork serve --db shop --http 0.0.0.0:8090 \
    --tls-certificate chain.pem --tls-key key.pem
)";
}

}  // namespace hayfork
