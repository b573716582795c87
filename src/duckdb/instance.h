#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "duckdb/errors.h"
#include "duckdb/query_host.h"

namespace hayfork {

/// A DuckDB connection, which runs one query at a time, and the host of that query.
struct DuckConnection {
  /// Null while the connection is idle.
  std::shared_ptr<QueryHost> host;
  /// The numbers of the scan handles that the present query's tables were given.
  std::vector<int64_t> handles;
  /// The scans that DuckDB has bound for the present query.
  std::vector<std::shared_ptr<BoundScan>> scans;
  std::string time_zone = "UTC";
  duck::Connection connection;
};

/// A DuckDB whose catalog is empty, and whose queries find Hayfork's tables by replacement scan.
/// Its methods throw.
class DuckInstance : public std::enable_shared_from_this<DuckInstance> {
 public:
  /// A borrowed connection, which returns to the pool when the last copy is destroyed.
  using Lease = std::shared_ptr<DuckConnection>;

  /// What a call of the scan function reads.
  struct ScanHandle {
    DuckConnection* connection = nullptr;
    Source source;
  };

  static std::shared_ptr<DuckInstance> Make();

  /// Returns a connection in the host's time zone. Each open result holds one, so that a session
  /// can have several.
  Lease Connect(std::shared_ptr<QueryHost> host = std::make_shared<QueryHost>());
  /// Returns a connection in any time zone, which will do for parsing.
  Lease Borrow(std::shared_ptr<QueryHost> host = std::make_shared<QueryHost>());

  void InterruptCancelled();

  /// Returns a number that stands for `source` until the lease ends, since a table function takes
  /// only SQL values. The number is hard to guess, because anyone can write a call of the function.
  int64_t AddHandle(DuckConnection& connection, Source source);
  ScanHandle FindHandle(int64_t number);

 private:
  DuckInstance();
  void Release(DuckConnection* connection);

  duck::Environment environment_;
  duck::Instance instance_;
  std::mutex mutex_;  // guards the rest, and each connection's `host`
  std::vector<std::unique_ptr<DuckConnection>> connections_;
  std::unordered_map<int64_t, ScanHandle> handles_;
  uint64_t last_handle_;
};

}  // namespace hayfork
