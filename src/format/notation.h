#pragma once

#include <cstdint>

namespace hayfork {

/// The two ways to spell values. They differ in floats, decimals, bytes, times and nested types.
enum class Notation : uint8_t {
  /// Spells a value as DuckDB's cast to VARCHAR and its to_json do. The command line prints this.
  kSql,
  /// Spells times in ISO 8601 and UTC, bytes in hex, and nested values in JSON. The server sends
  /// this, and docs/server.md lists each type's form.
  kPortable,
};

}  // namespace hayfork
