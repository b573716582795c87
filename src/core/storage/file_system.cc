#include "core/storage/file_system.h"

#include <algorithm>

#include <arrow/buffer.h>
#include <fmt/format.h>

#include "core/base/parallel.h"

namespace hayfork {
namespace {

class Cause final : public arrow::StatusDetail {
 public:
  explicit Cause(const char* name) : name_(name) {}
  const char* type_id() const override { return name_; }
  std::string ToString() const override { return name_; }

 private:
  const char* name_;
};

constexpr const char* kChangedFile = "changed file";
constexpr const char* kNotFound = "not found";
constexpr const char* kAccessDenied = "access denied";

arrow::Status WithCause(const char* cause, std::string message) {
  return {arrow::StatusCode::IOError, std::move(message), std::make_shared<Cause>(cause)};
}

bool HasCause(const arrow::Status& status, std::string_view cause) {
  return !status.ok() && status.detail() && status.detail()->type_id() == cause;
}

/// Threads that wait on remote storage, drawn from one allowance for the process. A loop that gets
/// none runs on its caller's thread, so none ever waits for another.
class WaitingThreads {
 public:
  explicit WaitingThreads(int64_t wanted) {
    int64_t left = spare.load();
    do {
      count_ = std::min({wanted, left, kMostForOneLoop});
    } while (!spare.compare_exchange_weak(left, left - count_));
  }
  ~WaitingThreads() { spare += count_; }
  WaitingThreads(const WaitingThreads&) = delete;
  WaitingThreads& operator=(const WaitingThreads&) = delete;

  int count() const { return static_cast<int>(count_); }

 private:
  static constexpr int64_t kMostForOneLoop = 63;
  static inline std::atomic<int64_t> spare = 256;
  int64_t count_ = 0;
};

}  // namespace

bool IsChangedFile(const arrow::Status& status) { return HasCause(status, kChangedFile); }
bool IsNotFound(const arrow::Status& status) { return HasCause(status, kNotFound); }
bool IsAccessDenied(const arrow::Status& status) { return HasCause(status, kAccessDenied); }

arrow::Status ChangedFile(std::string_view path) {
  return WithCause(kChangedFile,
                   fmt::format("\"{}\" was changed or removed while in use; try again", path));
}
arrow::Status NotFound(std::string message) { return WithCause(kNotFound, std::move(message)); }
arrow::Status AccessDenied(std::string message) {
  return WithCause(kAccessDenied, std::move(message));
}

arrow::Status ForEachConcurrently(FileSystem& files, int64_t count,
                                  const std::function<arrow::Status(int64_t)>& task) {
  if (count > 1 && files.is_remote()) {
    const WaitingThreads others(count - 1);
    return ParallelFor(count, 1 + others.count(), task);
  }
  for (int64_t i = 0; i < count; ++i) ARROW_RETURN_NOT_OK(task(i));
  return arrow::Status::OK();
}

}  // namespace hayfork
