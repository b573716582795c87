// Writes parts of the SQL that calls DuckDB's readers of CSV and JSON.

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/base/names.h"
#include "core/text/csv_options.h"

namespace hayfork {

/// The schema to put before a reader's name. Without it, Hayfork would rewrite the call again.
inline constexpr std::string_view kDuckReaders = "system.main.";

/// The bytes to add to a row's length, since the readers' limits also count its line end.
inline constexpr int64_t kLineEndBytes = 16;

inline std::string TextLiteral(std::string_view text) { return Quote(text, '\''); }

/// Returns a string literal for a glob that matches only this file.
std::string FilePattern(const std::string& path);

/// Returns the option `columns`, which tells a reader the names and types of all columns.
std::string ColumnsOption(std::span<const CsvTarget> columns);

}  // namespace hayfork
