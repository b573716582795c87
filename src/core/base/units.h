// Parses sizes and durations as people write them.

#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>

namespace hayfork {

/// Parses a size such as `256MiB`, `1.5 GB` or a plain number of bytes.
std::optional<int64_t> ParseBytes(std::string_view text);

/// Parses numbers with the units `ms`, `s`, `m`, `h`, `d` or `w`, such as `30s` or `1m30s`, and
/// rounds up. The duration must be positive and at most a century.
std::optional<std::chrono::milliseconds> ParseDuration(std::string_view text);

}  // namespace hayfork
