#pragma once

#include "cli/runner.h"
#include "hayfork/database.h"

namespace hayfork {

/// Runs statements from the terminal until the user leaves. An error is shown, and the shell goes
/// on.
void RunShell(const Database& database, Runner& runner);

}  // namespace hayfork
