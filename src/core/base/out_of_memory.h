#pragma once

#include <new>

#include <arrow/status.h>

namespace hayfork {

/// What a call of the public API returns when it catches std::bad_alloc.
[[gnu::cold]] inline arrow::Status OutOfMemory() {
  return {arrow::StatusCode::OutOfMemory, "out of memory"};
}

}  // namespace hayfork
