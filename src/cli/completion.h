#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hayfork/session.h"

namespace hayfork {

/// Returns the end of `line` that completion replaces: a word, a quoted name that is still open, or
/// a dot command.
std::string_view WordToComplete(std::string_view line);

/// Returns the tables and columns that start with `word`, sorted and spelled as SQL needs them. If
/// there are none, returns the keywords that do.
std::vector<std::string> CompleteSql(Session& session, std::string_view word);

}  // namespace hayfork
