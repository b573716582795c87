#pragma once

#include "duckdb/instance.h"

namespace hayfork {

/// Registers kTopNObserver, which query_host.h describes.
void RegisterTopNObserver(duck::Connection& connection, DuckInstance& instance);

}  // namespace hayfork
