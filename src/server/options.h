// Parses the command line of `hayfork serve`. docs/server.md describes each option.

#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string>

#include <arrow/result.h>

namespace hayfork {

struct Address {
  /// A name, or an IP address without brackets.
  std::string host;
  /// 0 asks the system for a free port.
  uint16_t port = 0;

  std::string ToString() const;
};

struct ServerOptions {
  using Duration = std::chrono::milliseconds;

  /// Sets the defaults that depend on the machine's cores and memory.
  ServerOptions();

  std::string pod;
  std::string db;
  Address http{"127.0.0.1", 8090};
  Address flight{"127.0.0.1", 50051};
  std::string tls_certificate;
  std::string tls_key;
  bool allow_other_users = false;
  bool allow_remote_without_keys = false;
  bool allow_keys_without_tls = false;
  bool log_queries = false;
  bool skip_unreadable_files = false;
  bool help = false;

  int64_t max_request_bytes = int64_t{8} << 20;
  int64_t max_connections = 1024;
  int64_t max_running;
  int64_t max_queued = 128;
  int64_t max_memory_bytes;
  int64_t query_memory_bytes;
  int64_t max_spill_bytes = int64_t{8} << 30;
  int64_t max_scan_bytes = 0;
  int64_t trust_listing_seconds = 0;
  int64_t cache_bytes;
  int64_t io_threads;
  Duration query_timeout = std::chrono::seconds(60);
  Duration idle_timeout = std::chrono::seconds(120);
  Duration io_timeout = std::chrono::seconds(30);
  Duration drain_timeout = std::chrono::seconds(20);
};

/// `arguments` starts with the program's name.
arrow::Result<ServerOptions> ParseServerOptions(std::span<char*> arguments);

std::string ServerHelp();

}  // namespace hayfork
