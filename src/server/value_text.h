// Values as text that loses nothing, read where they lie. docs/server.md lists each type's form.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <arrow/type_fwd.h>

#include "core/index/fragment.h"

namespace hayfork {

/// One value of a fragment.
struct CellRef {
  /// The column's result type (core/table/stored_type.h).
  const arrow::DataType& type;
  const Fragment& fragment;
  int column;
  int64_t row;
};

void AppendJson(const CellRef& cell, std::string& out);

/// As AppendJson, but a string comes without quotes or escapes. False, with nothing added, for
/// NULL.
bool AppendPlain(const CellRef& cell, std::string& out);

void AppendJsonString(std::string_view text, std::string& out);

/// ISO 8601 without a zone, with 0, 3, 6 or 9 digits of a second.
void AppendTimestamp(int64_t ticks, int64_t ticks_per_second, std::string& out);

}  // namespace hayfork
