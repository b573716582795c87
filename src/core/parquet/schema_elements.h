// Rewrites a footer's list of schema elements where Arrow would refuse it, or would give a column
// another type than SQL has for it. The stored values and their levels stay as they are.

#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace hayfork::pq {

/// Arrow refuses a map whose keys are optional, so it becomes a list of structs with this name.
inline constexpr std::string_view kOptionalKeyEntries = "entries with optional keys";

/// The most digits of a decimal that Arrow reads.
inline constexpr int kMostArrowDigits = 76;

struct AdaptedElements {
  /// The list for Arrow, in which an ENUM is text.
  std::string bytes;
  /// The scale of each decimal of over kMostArrowDigits, by the number of its leaf. In `bytes`
  /// these leaves are plain binary.
  std::map<int, int32_t> decimal_scales;
};

/// Rewrites the list for Arrow. A damaged list comes back unchanged, so that Arrow reports it.
AdaptedElements AdaptElements(std::string_view elements);

/// Returns the name of the list's first element, which is the root of the schema.
std::string_view RootName(std::string_view elements);

}  // namespace hayfork::pq
