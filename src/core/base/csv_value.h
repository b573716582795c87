#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "core/base/names.h"

namespace hayfork {

/// Appends a CSV value, quoted as in RFC 4180. The empty string is quoted too, to tell it from
/// NULL.
inline void AppendCsvValue(std::string_view value, std::string& line) {
  const auto special = [](char c) { return c == ',' || c == '"' || c == '\n' || c == '\r'; };
  if (value.empty() || std::ranges::any_of(value, special)) {
    line += Quote(value, '"');
  } else {
    line += value;
  }
}

}  // namespace hayfork
