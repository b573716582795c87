// Keeps the prepared statements and parked queries of Flight clients between calls. A client may
// vanish without notice, so both are limited, and the oldest are dropped first.

#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/base/cache.h"
#include "server/queries.h"

namespace hayfork {

struct BoundStatement {
  std::string sql;
  /// The statement runs once for each row. This is null until parameters are bound.
  std::shared_ptr<arrow::Table> parameters;
};

/// Maps random handles, which cannot be guessed, to what is kept. Any thread may use it.
class Handles {
 public:
  static arrow::Result<std::string> NewHandle();

  void Keep(std::string handle, BoundStatement statement);
  arrow::Result<std::shared_ptr<const BoundStatement>> Find(std::string_view handle);
  void Forget(std::string_view handle) { statements_.Erase(handle); }

  /// Holds a query from the call that began it until the one that fetches its rows.
  void Park(std::string handle, std::unique_ptr<RunningQuery> query);
  /// Takes a parked query back, or returns null if it has been dropped.
  std::unique_ptr<RunningQuery> Unpark(std::string_view handle);

 private:
  Cache statements_{int64_t{128} << 20};
  std::mutex mutex_;
  /// The parked queries with their handles, the oldest first.
  std::list<std::pair<std::string, std::unique_ptr<RunningQuery>>> parked_;
};

}  // namespace hayfork
