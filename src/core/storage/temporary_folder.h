#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

namespace hayfork {

/// The absolute path of a new folder in `above`, or else in TMPDIR, with `purpose` in its name. It
/// is removed, with all that is in it, when the last copy of the pointer goes.
arrow::Result<std::shared_ptr<const std::string>> MakeTemporaryFolder(std::string_view purpose,
                                                                      std::string above = "");

/// The same, for a folder whose name starts with `prefix`.
arrow::Result<std::shared_ptr<const std::string>> MakeTemporaryFolderIn(std::string_view above,
                                                                        std::string_view prefix);

/// Those that exist now, for a program that is about to die of a signal.
std::vector<std::string> TemporaryFolders();

}  // namespace hayfork
