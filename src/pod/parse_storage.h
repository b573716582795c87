#pragma once

#include <string>

#include <arrow/result.h>

#include "core/storage/object_store/schemes.h"
#include "pod/setting.h"
#include "pod/spec.h"

namespace hayfork {

/// Returns the keys that the object stores add to a dataset's `params`, each after a space.
std::string StorageParamKeys();

/// Collects the settings in `params` for the object stores that hold the data or the indexes of
/// `source`. Each store checks its own values.
arrow::Result<StorageOptions> ParseStorageOptions(const Setting& params, const SourceSpec& source);

}  // namespace hayfork
