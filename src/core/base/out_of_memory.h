#pragma once

#include <arrow/status.h>

namespace hayfork {

/// Returns the error that a call of the public API gives when it catches std::bad_alloc.
[[gnu::cold]] inline arrow::Status OutOfMemory() {
  return {arrow::StatusCode::OutOfMemory, "out of memory"};
}

}  // namespace hayfork
