#pragma once

#include <string>
#include <string_view>

#include <arrow/result.h>

#include "core/storage/file_system.h"
#include "pod/secrets.h"
#include "pod/spec.h"

namespace hayfork {

/// Reads the spicepod at `path`, which is a file or a folder that holds one, with its env files and
/// the files that it refers to. It touches no data file. The caller must pass errors and warnings
/// through `secrets.Redact`.
arrow::Result<PodSpec> ParsePod(FileSystem& files, const std::string& path, Secrets& secrets);

/// Parses `key`, `key:ro` or `key:rw`. No error quotes the text.
arrow::Result<ApiKey> ParseApiKey(std::string_view text);

}  // namespace hayfork
