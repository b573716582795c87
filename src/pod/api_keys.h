#pragma once

#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "pod/setting.h"
#include "pod/spec.h"

namespace hayfork {

/// Parses `key`, `key:ro` or `key:rw`. No error quotes the text.
arrow::Result<ApiKey> ParseApiKey(std::string_view text);

/// Returns the keys in a pod's `runtime.auth`, or none if that is absent or turned off.
arrow::Result<std::vector<ApiKey>> ParseApiKeys(const Setting& auth);

}  // namespace hayfork
