#pragma once

#include "cli/runner.h"
#include "hayfork/database.h"

namespace hayfork {

/// Reads statements from the terminal until the user leaves. Errors are shown, and end nothing.
void RunShell(const Database& database, Runner& runner);

}  // namespace hayfork
