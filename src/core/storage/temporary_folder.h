#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

namespace hayfork {

/// Makes a folder in `above`, or else in TMPDIR, with `purpose` in its name, and returns its
/// absolute path. The folder and its contents are removed when the last copy of the pointer is
/// destroyed.
arrow::Result<std::shared_ptr<const std::string>> MakeTemporaryFolder(std::string_view purpose,
                                                                      std::string above = "");

/// Does the same for a folder whose name starts with `prefix`.
arrow::Result<std::shared_ptr<const std::string>> MakeTemporaryFolderIn(std::string_view above,
                                                                        std::string_view prefix);

/// Lists the temporary folders that exist now, so that a program dying of a signal can remove them.
std::vector<std::string> TemporaryFolders();

}  // namespace hayfork
