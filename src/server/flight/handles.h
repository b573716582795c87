// What the Flight server keeps for its clients between calls. Clients may vanish without a word, so
// all of it is bounded, and the oldest gives way.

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
  /// A row for each run. Null until some are bound.
  std::shared_ptr<arrow::Table> parameters;
};

/// Any thread may use it. A handle cannot be guessed.
class Handles {
 public:
  static arrow::Result<std::string> NewHandle();

  void Keep(std::string handle, BoundStatement statement);
  arrow::Result<std::shared_ptr<const BoundStatement>> Find(std::string_view handle);
  void Forget(std::string_view handle) { statements_.Erase(handle); }

  /// Holds a query from the call that began it until the one that fetches its rows.
  void Park(std::string handle, std::unique_ptr<RunningQuery> query);
  /// Null if it has gone.
  std::unique_ptr<RunningQuery> Unpark(std::string_view handle);

 private:
  Cache statements_{int64_t{128} << 20};
  std::mutex mutex_;
  /// The oldest first.
  std::list<std::pair<std::string, std::unique_ptr<RunningQuery>>> parked_;
};

}  // namespace hayfork
