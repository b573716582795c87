// Wraps POSIX descriptors and error numbers for the code that makes system calls.

#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "core/storage/file_system.h"

namespace hayfork {

/// Owns a file descriptor, or the -1 of a failed call.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int get() const { return number_; }
  bool is_open() const { return number_ >= 0; }

 private:
  int number_;
};

inline bool MeansMissing(int error) { return error == ENOENT || error == ENOTDIR; }

inline arrow::Status SystemError(std::string_view action, std::string_view path,
                                 int error = errno) {
  std::string message =
      fmt::format("cannot {} \"{}\": {}", action, path, std::generic_category().message(error));
  if (MeansMissing(error)) return NotFound(std::move(message));
  if (error == EACCES || error == EPERM) return AccessDenied(std::move(message));
  return {arrow::StatusCode::IOError, message};
}

/// These tell chown to leave the owner or the group as it is.
inline constexpr auto kSameUser = static_cast<uid_t>(-1);
inline constexpr auto kSameGroup = static_cast<gid_t>(-1);

/// Gives `file` the owner and the group of `model`, as far as that is permitted, and then `mode`.
/// If the file stays with another group, that group may do no more than everyone. Returns whether
/// the mode could be set. What is right already is not set again, since that would change the
/// file's identity.
bool GiveAccess(const Descriptor& file, const struct stat& model, mode_t mode);

/// Lets those who may read `folder` read `file`, which lies in it.
inline void InheritAccess(const Descriptor& file, const struct stat& folder) {
  GiveAccess(file, folder, S_IRUSR | S_IWUSR | (folder.st_mode & (S_IRGRP | S_IROTH)));
}

arrow::Result<std::unique_ptr<OutputFile>> CreateLocalFile(const std::string& path,
                                                           IoCounters& counters);

}  // namespace hayfork
