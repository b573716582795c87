// What users may bring. docs/limits.md states each of these.

#pragma once

#include <cstdint>

namespace hayfork {

inline constexpr int64_t kMostStatementBytes = int64_t{256} << 20;
/// Of brackets and CASE within each other; and of those brackets that make lists and structs.
inline constexpr int kMostStatementDepth = 1000;
inline constexpr int kMostLiteralDepth = 100;
inline constexpr int kMostColumns = 32768;
inline constexpr int64_t kMostCsvRowBytes = int64_t{256} << 20;
/// A pod, a file that it refers to, or an env file.
inline constexpr int64_t kMostSettingsBytes = int64_t{4} << 20;

}  // namespace hayfork
