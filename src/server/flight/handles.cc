#include "server/flight/handles.h"

#include <openssl/rand.h>

#include <algorithm>
#include <utility>

#include <arrow/table.h>
#include <arrow/util/byte_size.h>

namespace hayfork {

arrow::Result<std::string> Handles::NewHandle() {
  std::string handle(16, '\0');
  if (RAND_bytes(reinterpret_cast<uint8_t*>(handle.data()), static_cast<int>(handle.size())) != 1) {
    return arrow::Status::IOError("the system gives no random bytes");
  }
  return handle;
}

void Handles::Keep(std::string handle, BoundStatement statement) {
  constexpr int64_t kOverheadBytes = 4096;
  const int64_t bytes =
      kOverheadBytes + std::ssize(statement.sql) +
      (statement.parameters ? arrow::util::TotalBufferSize(*statement.parameters) : 0);
  statements_.Erase(handle);
  statements_.Insert(std::move(handle),
                     std::make_shared<const BoundStatement>(std::move(statement)), bytes);
}

arrow::Result<std::shared_ptr<const BoundStatement>> Handles::Find(std::string_view handle) {
  if (auto statement = statements_.Find<BoundStatement>(handle)) return statement;
  return arrow::Status::KeyError(
      "the prepared statement is closed or has lapsed; prepare it again");
}

void Handles::Park(std::string handle, std::unique_ptr<RunningQuery> query) {
  constexpr size_t kMostParked = 64;
  query->Park();
  std::unique_ptr<RunningQuery> oldest;  // ends outside the lock
  const std::scoped_lock lock(mutex_);
  parked_.emplace_back(std::move(handle), std::move(query));
  if (parked_.size() <= kMostParked) return;
  oldest = std::move(parked_.front().second);
  parked_.pop_front();
}

std::unique_ptr<RunningQuery> Handles::Unpark(std::string_view handle) {
  const std::scoped_lock lock(mutex_);
  const auto found =
      std::ranges::find_if(parked_, [&](const auto& each) { return each.first == handle; });
  if (found == parked_.end()) return nullptr;
  std::unique_ptr<RunningQuery> query = std::move(found->second);
  parked_.erase(found);
  return query;
}

}  // namespace hayfork
