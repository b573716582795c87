// Includes all of Hayfork's C++ API. docs/cpp.md is its guide.
//
// A function that returns a Status or a Result never throws. If memory runs out, it returns
// StatusCode::OutOfMemory. Other functions allocate almost nothing, and throw only std::bad_alloc.

#pragma once

#include "hayfork/database.h"
#include "hayfork/hash_index.h"
#include "hayfork/query_result.h"
#include "hayfork/session.h"
#include "hayfork/stats.h"
#include "hayfork/table_options.h"
#include "hayfork/value.h"
