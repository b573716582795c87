// Pieces of the SQL that calls DuckDB's readers of CSV and JSON.

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "core/base/names.h"

namespace hayfork {

/// Goes before a reader's name. A call without it would be rewritten by Hayfork's rules again.
inline constexpr std::string_view kDuckReaders = "system.main.";

/// Room for what DuckDB's readers count beside a row.
inline constexpr int64_t kLineEndBytes = 16;

inline std::string TextLiteral(std::string_view text) { return Quote(text, '\''); }

/// A literal of a pattern that matches only this file.
std::string FilePattern(const std::string& path);

/// A query of `call`, which has files' paths in `column`, with each copy's original in its place.
std::string NamingOriginals(const std::string& call, const std::string& column,
                            std::span<const std::pair<std::string, std::string>> copies);

}  // namespace hayfork
