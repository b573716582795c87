#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hayfork/session.h"

namespace hayfork {

/// The end of `line` that completion replaces: a word, an open quoted name, or a dot command.
std::string_view WordToComplete(std::string_view line);

/// The tables and columns that start with `word`, as SQL must spell them; or, if there are none,
/// the keywords that do. Sorted.
std::vector<std::string> CompleteSql(Session& session, std::string_view word);

}  // namespace hayfork
