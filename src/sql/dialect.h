#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace hayfork {

/// A dialect of SQL. YQL is translated on arrival (yql/translate.h), so later steps see only
/// DuckDB's.
enum class Dialect : uint8_t { kDuckDb, kYql };

std::optional<Dialect> FindDialect(std::string_view name);

/// Returns the dialect that holds after `statement`, which may be a SET or RESET of it.
Dialect DialectAfter(std::string_view statement, Dialect dialect);

}  // namespace hayfork
