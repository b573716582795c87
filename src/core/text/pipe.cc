#include "core/text/pipe.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <filesystem>
#include <optional>

#include <arrow/io/file.h>

#include "core/base/error.h"
#include "core/storage/path.h"
#include "core/storage/posix.h"
#include "core/storage/temporary_folder.h"

namespace hayfork {
namespace {

/// The descriptor of this process that the path stands for.
std::optional<int> DescriptorNamed(std::string_view path) {
  constexpr std::string_view kDescriptors = "/dev/fd/";
  if (path == "/dev/stdin") return STDIN_FILENO;
  if (!path.starts_with(kDescriptors)) return std::nullopt;
  int number = 0;
  const auto read = std::from_chars(path.begin() + kDescriptors.size(), path.end(), number);
  return read.ec == std::errc() && read.ptr == path.end() ? std::optional(number) : std::nullopt;
}

}  // namespace

bool IsPipe(const std::string& path) {
  std::error_code error;
  return DescriptorNamed(path) || std::filesystem::is_fifo(path, error);
}

arrow::Result<PipeCopy> CopyPipe(const std::string& pipe, const ReadContext& context) {
  constexpr int kCancelCheckMs = 100;
  ARROW_ASSIGN_OR_RAISE(const auto folder, MakeTemporaryFolder("pipe"));
  const std::string copy = JoinPath(*folder, BaseName(pipe));
  const std::string place = fmt::format("cannot keep a copy of \"{}\" in TMPDIR", pipe);
  // A socket cannot be opened again by its path.
  const std::optional<int> own = DescriptorNamed(pipe);
  const Descriptor input(own ? fcntl(*own, F_DUPFD_CLOEXEC, 0)
                             : open(pipe.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (input.get() < 0) return SystemError("open", pipe);
  ARROW_ASSIGN_OR_RAISE(const auto output, At(place, arrow::io::FileOutputStream::Open(copy)));
  std::string block(64 << 10, '\0');
  while (true) {
    ARROW_RETURN_NOT_OK(context.CheckCancelled());
    // Until a writer has come, a read would tell of the end.
    pollfd readable{.fd = input.get(), .events = POLLIN};
    const int ready = poll(&readable, 1, kCancelCheckMs);
    if (ready == 0) continue;
    const ssize_t count = ready < 0 ? -1 : read(input.get(), block.data(), block.size());
    if (count == 0) break;
    if (count > 0) {
      ARROW_RETURN_NOT_OK(At(place, output->Write(block.data(), count)));
    } else if (errno != EAGAIN && errno != EINTR) {
      return SystemError("read", pipe);
    }
  }
  ARROW_RETURN_NOT_OK(At(place, output->Close()));
  return PipeCopy{copy, folder};
}

}  // namespace hayfork
