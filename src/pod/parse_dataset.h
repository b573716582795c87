#pragma once

#include <functional>
#include <string>

#include <arrow/result.h>

#include "pod/setting.h"
#include "pod/spec.h"

namespace hayfork {

/// Hears of a setting that has no effect, and why.
using SettingWarner = std::function<void(const Setting& setting, const std::string& message)>;

/// One item of a pod's `datasets`. Touches no data file.
arrow::Result<DatasetSpec> ParseDataset(const Setting& dataset, const SettingWarner& warn);

}  // namespace hayfork
