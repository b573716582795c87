// Parses dates and times in a format that the user has declared, such as `%Y%m%d`.

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <arrow/status.h>

#include "core/text/spelling.h"

namespace hayfork {

/// Fails unless ReadFormattedTime knows each of the format's directives, and they give a year.
arrow::Status CheckTimeFormat(std::string_view format);

/// Reads `text` with strptime, and sets `plain` to how ISO 8601 writes it. Beside strptime's
/// directives, `%f`, `%g` and `%n` stand for the digits of a fraction of a second, as in SQL.
std::optional<SpelledTime> ReadFormattedTime(std::string_view text, const std::string& format,
                                             std::string& plain);

}  // namespace hayfork
