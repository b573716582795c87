// Reads what a spicepod says about a dataset's columns.

#pragma once

#include <vector>

#include "pod/setting.h"
#include "pod/spec.h"

namespace hayfork {

/// Parses the entries of `columns` that declare a type or forbid NULL.
std::vector<ColumnSpec> ParseColumnSpecs(const Setting& columns);

}  // namespace hayfork
