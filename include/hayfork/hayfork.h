// Hayfork's whole C++ API. docs/cpp.md is its guide.

#pragma once

#include "hayfork/database.h"
#include "hayfork/hash_index.h"
#include "hayfork/query_result.h"
#include "hayfork/session.h"
#include "hayfork/stats.h"
#include "hayfork/value.h"
