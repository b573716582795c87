// Sizes and spans of time, as people write them.

#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>

namespace hayfork {

/// Such as `256MiB`, `1.5 GB` or a number of bytes.
std::optional<int64_t> ParseBytes(std::string_view text);

/// Numbers with `ms`, `s`, `m`, `h`, `d` or `w`, such as `30s` or `1m30s`: more than nothing, and
/// at most a century. Rounds up.
std::optional<std::chrono::milliseconds> ParseDuration(std::string_view text);

}  // namespace hayfork
