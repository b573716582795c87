#include "core/storage/temporary_folder.h"

#include <cstdlib>
#include <mutex>
#include <set>
#include <tuple>

#include "core/storage/disk.h"
#include "core/storage/path.h"
#include "core/storage/posix.h"

namespace hayfork {
namespace {

struct LiveFolders {
  std::mutex mutex;
  std::set<std::string> paths;
};

/// Never destroyed, as a folder may outlive any static object.
LiveFolders& TheLiveFolders() {
  static auto* const folders = new LiveFolders;
  return *folders;
}

}  // namespace

std::vector<std::string> TemporaryFolders() {
  const std::scoped_lock lock(TheLiveFolders().mutex);
  return {TheLiveFolders().paths.begin(), TheLiveFolders().paths.end()};
}

arrow::Result<std::shared_ptr<const std::string>> MakeTemporaryFolder(std::string_view purpose,
                                                                      std::string above) {
  if (const char* set = std::getenv("TMPDIR"); above.empty()) {
    above = set != nullptr && *set != '\0' ? set : "/tmp";
  }
  return MakeTemporaryFolderIn(above, fmt::format("hayfork-{}-", purpose));
}

arrow::Result<std::shared_ptr<const std::string>> MakeTemporaryFolderIn(std::string_view above,
                                                                        std::string_view prefix) {
  ARROW_ASSIGN_OR_RAISE(std::string path, NormalizePath(fmt::format("{}/{}XXXXXX", above, prefix)));
  if (mkdtemp(path.data()) == nullptr) return SystemError("make a temporary folder in", above);

  struct Folder {
    explicit Folder(std::string made) : path(std::move(made)) {
      const std::scoped_lock lock(TheLiveFolders().mutex);
      TheLiveFolders().paths.insert(path);
    }
    ~Folder() {
      if (getpid() != owner) return;
      std::ignore = RemoveDiskFolder(*LocalDisk(), path);
      const std::scoped_lock lock(TheLiveFolders().mutex);
      TheLiveFolders().paths.erase(path);
    }

    const std::string path;
    const pid_t owner = getpid();
  };
  const auto folder = std::make_shared<Folder>(std::move(path));
  return std::shared_ptr<const std::string>(folder, &folder->path);
}

}  // namespace hayfork
