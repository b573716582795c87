#include "cli/output.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include <fmt/format.h>

#include "cli/terminal.h"

namespace hayfork {
namespace {

constexpr size_t kBufferBytes = 64 << 10;

}  // namespace

arrow::Result<std::shared_ptr<Output>> Output::Open(const std::string& path) {
  const bool standard = path.empty() || path == "-" || path == "/dev/stdout";
  std::shared_ptr<Output> output(new Output(standard ? "standard output" : "\"" + path + "\""));
  if (standard) {
    output->descriptor_ = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    if (output->descriptor_ < 0) return output->Failed();
  } else {
    ARROW_RETURN_NOT_OK(output->OpenPath(path));
  }
  return output;
}

arrow::Status Output::OpenPath(const std::string& path) {
  constexpr mode_t kNewFileMode = 0666;
  if (Replacement::IsPossible(path)) {
    ARROW_ASSIGN_OR_RAISE(replacement_, Replacement::Begin(path));
    descriptor_ = open(replacement_->path().c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, kNewFileMode);
  } else {
    descriptor_ = open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
  }
  return descriptor_ < 0 ? Failed() : arrow::Status::OK();
}

Output::~Output() {
  if (descriptor_ >= 0) close(descriptor_);
}

arrow::Status Output::Write(const void* data, int64_t bytes) {
  if (bytes > 0 && !abandoned_) buffer_.append(static_cast<const char*>(data), bytes);
  position_ += bytes;
  return buffer_.size() < kBufferBytes ? arrow::Status::OK() : Flush();
}

arrow::Status Output::Flush() {
  if (!buffer_.empty()) ClearProgress();
  arrow::Status status;
  for (std::string_view rest = buffer_; !rest.empty() && status.ok();) {
    const ssize_t count = write(descriptor_, rest.data(), rest.size());
    if (count >= 0) {
      rest.remove_prefix(count);
    } else if (errno == EAGAIN) {
      pollfd writable{.fd = descriptor_, .events = POLLOUT};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      reader_left_ = errno == EPIPE;
      status = Failed();
    }
  }
  buffer_.clear();
  return status;
}

arrow::Status Output::Commit() {
  ARROW_RETURN_NOT_OK(Flush());
  return replacement_ ? replacement_->Commit() : arrow::Status::OK();
}

bool Output::is_terminal() const { return isatty(descriptor_) != 0; }

arrow::Status Output::Failed() const {
  return arrow::Status::IOError(
      fmt::format("cannot write {}: {}", name_, std::generic_category().message(errno)));
}

}  // namespace hayfork
