#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include <duckdb/common/local_file_system.hpp>
#include <duckdb/main/database.hpp>

#include "duckdb/repairs/repairs.h"

namespace hayfork {
namespace {

/// The local file system, for the files that DuckDB spills to. It goes by their names, so that it
/// covers any folder that `SET temp_directory` names.
class SpillFileSystem final : public duckdb::LocalFileSystem {
 public:
  std::string GetName() const override { return "SpillFileSystem"; }

  bool CanHandleFile(const std::string& path) override {
    return std::filesystem::path(path).filename().native().starts_with("duckdb_temp_");
  }

  duckdb::unique_ptr<duckdb::FileHandle> OpenFile(
      const std::string& path, duckdb::FileOpenFlags flags,
      duckdb::optional_ptr<duckdb::FileOpener> opener) override {
    // DuckDB then finds the file there, or fails and reports the reason.
    if (flags.CreateFileIfNotExists() || flags.OverwriteExistingFile()) {
      const int made = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
      if (made >= 0) close(made);
    }
    return LocalFileSystem::OpenFile(path, flags, opener);
  }
};

}  // namespace

void KeepSpillFilesPrivate(duckdb::DatabaseInstance& database) {
  database.GetFileSystem().RegisterSubSystem(duckdb::make_uniq<SpillFileSystem>());
}

}  // namespace hayfork
