#pragma once

#include <functional>
#include <string>

#include <arrow/result.h>

#include "pod/setting.h"
#include "pod/spec.h"

namespace hayfork {

/// Receives a warning that a setting has no effect, and why.
using SettingWarner = std::function<void(const Setting& setting, const std::string& message)>;

/// Parses one item of a pod's `datasets`, without touching any data file.
arrow::Result<DatasetSpec> ParseDataset(const Setting& dataset, const SettingWarner& warn);

}  // namespace hayfork
