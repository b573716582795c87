#pragma once

#include <span>
#include <string>

#include "core/index/fragment.h"

namespace hayfork {

/// Formats some of a row's values for an error message: `id = 7` or `(region, seq) = ('eu', 7)`.
std::string DescribeKey(RowRef row, std::span<const int> columns);

}  // namespace hayfork
