// Runs `hayfork demo`, which times lookups on generated data with and without indexes.

#pragma once

#include <cstdint>

#include <arrow/status.h>

namespace hayfork {

struct DemoOptions {
  /// The number of rows in each of the two tables.
  int64_t rows = 1'000'000;
};

/// Fails if a lookup's answer through an index differs from its answer without.
arrow::Status RunDemoCommand(const DemoOptions& options);

}  // namespace hayfork
