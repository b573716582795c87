// Reads the text that `strftime` writes, for the formats whose text sorts as time does.

#pragma once

#include <optional>
#include <string_view>

#include "core/predicate/key.h"

namespace hayfork {

/// Returns the greatest length, in nanoseconds, of the period that `format` writes as one text.
/// Returns nothing unless the format starts with %Y, and goes on with none or more of %m, %d, %H,
/// %M and %S in that order, with any fixed text after each.
std::optional<Int128> PeriodOfFormat(std::string_view format);

/// Returns the local time, in nanoseconds since 1970, at which the period of `text` starts. All
/// earlier times are written as less than `text`. The text may stop after any of its numbers.
/// Returns nothing for text of another shape.
std::optional<Int128> StartOfPeriod(std::string_view format, std::string_view text);

}  // namespace hayfork
