#include "cli/output.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include <fmt/format.h>

#include "cli/terminal.h"

namespace hayfork {
namespace {

constexpr size_t kBufferBytes = 64 << 10;

/// Follows symbolic links, so that the file is replaced and not a link to it. Stops at the links
/// that stand for open descriptors.
std::filesystem::path FollowLinks(std::filesystem::path path) {
  constexpr int kMaxLinks = 40;
  std::error_code error;
  for (int i = 0; i < kMaxLinks; ++i) {
    const auto folder = std::filesystem::canonical(path.parent_path() / ".", error);
    if (error) break;
    path = folder / path.filename();
    if (folder.string().starts_with("/proc/")) break;
    const auto target = std::filesystem::read_symlink(path, error);
    if (error) break;
    path = folder / target;
  }
  return path;
}

mode_t NewFileMode() {
  const mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

}  // namespace

arrow::Result<std::shared_ptr<Output>> Output::Open(const std::string& path) {
  const bool standard = path.empty() || path == "-" || path == "/dev/stdout";
  std::shared_ptr<Output> output(new Output(standard ? "standard output" : "\"" + path + "\""));
  if (standard) {
    output->descriptor_ = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    if (output->descriptor_ < 0) return output->Failed();
  } else {
    output->final_path_ = FollowLinks(path);
    ARROW_RETURN_NOT_OK(output->OpenPath());
  }
  return output;
}

arrow::Status Output::OpenPath() {
  struct stat status{};
  const bool exists = stat(final_path_.c_str(), &status) == 0;
  if (!exists && errno != ENOENT) return Failed();
  if (exists && (!S_ISREG(status.st_mode) || final_path_.starts_with("/proc/"))) {
    descriptor_ = open(final_path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
    return descriptor_ < 0 ? Failed() : arrow::Status::OK();
  }
  if (exists && access(final_path_.c_str(), W_OK) != 0) return Failed();
  std::string path = std::filesystem::path(final_path_).replace_filename(".hayfork-XXXXXX");
  descriptor_ = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor_ < 0) return Failed();
  temporary_.emplace(path);
  // Some file systems have no modes, and refuse.
  fchmod(descriptor_, exists ? status.st_mode & 0777 : NewFileMode());
  return arrow::Status::OK();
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
  if (!temporary_) return arrow::Status::OK();
  if (fsync(descriptor_) != 0 || rename(temporary_->path().c_str(), final_path_.c_str()) != 0) {
    return Failed();
  }
  return arrow::Status::OK();
}

bool Output::is_terminal() const { return isatty(descriptor_) != 0; }

arrow::Status Output::Failed() const {
  return arrow::Status::IOError(
      fmt::format("cannot write {}: {}", name_, std::generic_category().message(errno)));
}

}  // namespace hayfork
