// The limits on users' input. docs/limits.md states each of them.

#pragma once

#include <cstdint>

namespace hayfork {

inline constexpr int64_t kMostStatementBytes = int64_t{256} << 20;
/// How deeply brackets and CASE may nest, and how deeply list and struct literals may.
inline constexpr int kMostStatementDepth = 1000;
inline constexpr int kMostLiteralDepth = 100;
inline constexpr int kMostColumns = 32768;
inline constexpr int64_t kMostCsvRowBytes = int64_t{256} << 20;
/// The size limit of a pod, a file that it refers to, or an env file.
inline constexpr int64_t kMostSettingsBytes = int64_t{4} << 20;

}  // namespace hayfork
