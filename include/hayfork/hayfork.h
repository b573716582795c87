// Hayfork's whole C++ API. docs/cpp.md is its guide.
//
// A call that returns a Status or a Result throws nothing: out of memory, it returns
// StatusCode::OutOfMemory. The others allocate next to nothing, and throw only std::bad_alloc.

#pragma once

#include "hayfork/database.h"
#include "hayfork/hash_index.h"
#include "hayfork/query_result.h"
#include "hayfork/session.h"
#include "hayfork/stats.h"
#include "hayfork/table_options.h"
#include "hayfork/value.h"
