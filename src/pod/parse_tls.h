#pragma once

#include <string>

#include <arrow/result.h>

#include "pod/setting.h"
#include "pod/spec.h"

namespace hayfork {

/// Reads `runtime.tls`. A relative path is tried from the working directory, then from
/// `pod_folder`.
arrow::Result<TlsFiles> ParseTls(const Setting& tls, const std::string& pod_folder);

}  // namespace hayfork
