// `hayfork demo`

#pragma once

#include <cstdint>

#include <arrow/status.h>

namespace hayfork {

struct DemoOptions {
  /// In each of the two tables.
  int64_t rows = 1'000'000;
};

/// Fails if a lookup's answer through an index differs from its answer without.
arrow::Status RunDemoCommand(const DemoOptions& options);

}  // namespace hayfork
