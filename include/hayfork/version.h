#pragma once

#include <string_view>

namespace hayfork {

/// Returns the library's version, such as "1.2.3".
std::string_view Version();

}  // namespace hayfork
