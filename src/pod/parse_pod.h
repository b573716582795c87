#pragma once

#include <string>

#include <arrow/result.h>

#include "core/storage/file_system.h"
#include "pod/secrets.h"
#include "pod/spec.h"

namespace hayfork {

/// Reads the spicepod at `path`, a file or a folder that holds one, with the files that it refers
/// to and its env files. Touches no data file. Pass messages through `secrets.Redact`.
arrow::Result<PodSpec> ParsePod(FileSystem& files, const std::string& path, Secrets& secrets);

}  // namespace hayfork
