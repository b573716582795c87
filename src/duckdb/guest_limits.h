// What the DuckDB that serves a server's clients may do. guest_lock.h enforces it.

#pragma once

#include <cstdint>
#include <set>
#include <string>

namespace hayfork {

/// What the queries of a server's clients may use between them.
struct GuestLimits {
  int64_t memory_bytes = int64_t{1} << 30;
  /// The room on disk for what does not fit in memory.
  int64_t spill_bytes = 0;
  /// The files behind datasets that DuckDB reads in place.
  std::set<std::string> files;
  /// The folders that hold the clean copies of such files.
  std::set<std::string> folders;

  bool operator==(const GuestLimits&) const = default;
};

/// Names in DuckDB's own catalog that lead beyond the served tables, in lower case.
struct ClosedNames {
  std::set<std::string> functions;
  std::set<std::string> views;
};

}  // namespace hayfork
