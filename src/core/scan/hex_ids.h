// Detects a common mistake: a binary id is compared with its hex digits as text. Nothing matches,
// and the user easily takes the empty result for the answer.

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/table/table.h"

namespace hayfork {

/// Whether `bytes` could be the hex digits of an id of 8, 16, 20 or 32 bytes.
bool LooksLikeHexId(std::string_view bytes);

/// Decodes pairs of hex digits. Returns nothing for any other text.
std::optional<std::string> Unhex(std::string_view digits);

std::string DescribeHexMistake(std::string_view field, std::string_view digits);

/// Returns a warning if `predicate` compares a binary field with such digits, unless the table's
/// first rows show that the field holds values of that length. `context` may be null for a table in
/// memory.
std::optional<std::string> FindHexMistake(const Table& table, const Predicate& predicate,
                                          const ReadContext* context);

}  // namespace hayfork
